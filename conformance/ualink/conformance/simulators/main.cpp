// Wraps cocotb's main program, so that Python can start before the design exists.
//
// A warm simulator imports the suite once and forks for each case. Only the child makes the model,
// with its own seed and plusargs, so it starts as a cold simulator would.

#include <cstdlib>
#include <memory>

#include "Vtop.h"
#include "verilated.h"

#if __has_include("ualink_tape.h")
#define UALINK_TAPED
#include "ualink_tape.h"
using Model = Taped;
#else
using Model = Vtop;
#endif

namespace {

std::unique_ptr<Model> model;

struct Deferred {
    explicit Deferred(const char* name) {
        if (!std::getenv("UALINK_WARM_SOCKET")) model = std::make_unique<Model>(name);
    }
    ~Deferred() { model.reset(); }
    void eval_step() { model->eval_step(); }
    void eval_end_step() { model->eval_end_step(); }
    bool eventsPending() { return model->eventsPending(); }
    uint64_t nextTimeSlot() { return model->nextTimeSlot(); }
    void final() { model->final(); }
    template <typename Trace>
    void trace(Trace* file, int levels) {
        model->trace(file, levels);
    }
};

}  // namespace

extern "C" void ualink_make_model(int argc, const char** argv) {
    Verilated::commandArgs(argc, argv);
    model = std::make_unique<Model>("");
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
