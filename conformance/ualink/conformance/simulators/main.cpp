// Wraps cocotb's main program, to give Python a quicker start and quicker pins.
//
// A warm simulator imports the suite once and forks for each case. Only the child makes the model,
// with its own seed and plusargs, so it starts as a cold simulator would.

#include <cstdlib>
#include <cstring>
#include <deque>
#include <string>

#include "Vtop.h"
#include "verilated.h"
#include "verilated_vpi.h"

#ifdef UALINK_TAPED
#include "ualink_tape.h"
using Model = Taped;
#else
using Model = Vtop;
#endif

namespace {

// What Python wants an input to be. Like a write through VPI, it lands after the clock's edge.
struct Shadow {
    char* pin;
    std::string wanted;
};

// A plain pointer: after $fatal, a destructor would run when Verilator's context has gone.
Model* model;
std::deque<Shadow> shadows;

void make_model() {
    // Or Verilator would start a thread for each core, and leave it idle.
    if (std::getenv("UALINK_ONE_THREAD")) Verilated::threadContextp()->threads(1);
    model = new Model("");
}

bool land_shadows() {
    bool changed = false;
    for (Shadow& shadow : shadows) {
        if (!std::memcmp(shadow.pin, shadow.wanted.data(), shadow.wanted.size())) continue;
        std::memcpy(shadow.pin, shadow.wanted.data(), shadow.wanted.size());
        changed = true;
    }
    return changed;
}

class Deferred {
  public:
    explicit Deferred(const char*) {
        if (!std::getenv("UALINK_WARM_SOCKET")) make_model();
    }
    ~Deferred() { delete model; }

    void eval_step() {
        if (!has_started_ || VerilatedVpi::evalNeeded() || eventsPending()) model->eval_step();
        has_started_ = true;
        if (land_shadows()) model->eval_step();
    }
    void eval_end_step() { model->eval_end_step(); }
    bool eventsPending() { return model->eventsPending(); }
    uint64_t nextTimeSlot() { return model->nextTimeSlot(); }
    void final() {
        if (model) model->final();
    }
    template <typename Trace>
    void trace(Trace* file, int levels) {
        model->trace(file, levels);
    }

  private:
    bool has_started_ = false;
};

}  // namespace

extern "C" void ualink_make_model(int argc, const char** argv) {
    Verilated::commandArgs(argc, argv);
    make_model();
}

extern "C" void* ualink_pin(const char* name) {
#define input(port) \
    if (!std::strcmp(name, #port)) return &model->port;
#define output input
#include "ualink_ports.h"
#undef output
#undef input
    return nullptr;
}

extern "C" void* ualink_shadow(char* pin, size_t size) {
    for (Shadow& shadow : shadows) {
        if (shadow.pin == pin) return shadow.wanted.data();
    }
    shadows.push_back({pin, std::string(pin, size)});
    return shadows.back().wanted.data();
}

#define Vtop Deferred
#define main cocotb_main
#include "cocotb_main.h"
#undef main

int main(int argc, char** argv) {
#ifdef UALINK_TAPED
    Verilated::commandArgs(argc, argv);
    if (*Verilated::commandArgsPlusMatch("ualink_play=")) return play(main_time);
#endif
    return cocotb_main(argc, argv);
}
