// A model whose pins can be recorded, and played back without Python.
//
// A bench sees only the outputs. So while a mutant's outputs equal those on the tape, the bench
// would have done just what it did then, and the case would pass again.

#include <sys/prctl.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "Vtop.h"
#include "verilated.h"

double sc_time_stamp();

namespace {

constexpr int kDiffers = 3;
constexpr uint16_t kEnd = 0xFFFF;

struct Port {
    const char* name;
    void* data;
    size_t size;
    std::string last;
    bool is_unread = false;

    bool changed() {
        if (last.size() == size && !std::memcmp(last.data(), data, size)) return false;
        last.assign(static_cast<const char*>(data), size);
        return true;
    }
};

template <typename T>
void append(std::string& text, T value) {
    text.append(reinterpret_cast<const char*>(&value), sizeof value);
}

FILE* opened(const char* plusarg, const char* mode) {
    const std::string word = Verilated::commandArgsPlusMatch(plusarg);
    return word.empty() ? nullptr : std::fopen(word.c_str() + 1 + std::strlen(plusarg), mode);
}

// For each evaluation, the tape has the time, each input that changed, and a hash of each output
// that changed.
class Taped : public Vtop {
  public:
    explicit Taped(const char* name) : Vtop(name), tape_(opened("ualink_record=", "wb")) {
#define input(port) inputs_.push_back({#port, &port, sizeof port, ""});
#define output(port) outputs_.push_back({#port, &port, sizeof port, ""});
#include "ualink_ports.h"
#undef input
#undef output
    }

    void eval_step() {
        if (!tape_) return Vtop::eval_step();
        const uint64_t now = sc_time_stamp();
        std::string step;
        append(step, now);
        for (uint16_t at = 0; at < inputs_.size(); ++at) {
            if (!inputs_[at].changed()) continue;
            append(step, at);
            step += inputs_[at].last;
        }
        Vtop::eval_step();
        if (now == time_ && step.size() == sizeof now) return;
        time_ = now;
        append(step, kEnd);
        for (uint16_t at = 0; at < outputs_.size(); ++at) {
            if (!outputs_[at].changed()) continue;
            append(step, at);
            append(step, std::hash<std::string>{}(outputs_[at].last));
        }
        append(step, kEnd);
        std::fwrite(step.data(), 1, step.size(), tape_);
    }

    // Returns the first output that differs. `cycles` counts the clock's rising edges.
    const char* play(FILE* tape, uint64_t& time, uint64_t& cycles) {
        const auto next = [tape](void* to, size_t size) { return std::fread(to, size, 1, tape); };
        const auto index = [&next] {
            uint16_t at = kEnd;
            next(&at, sizeof at);
            return at;
        };
        for (Port& port : outputs_) {
            const std::string plusarg = std::string("ualink_unread=") + port.name + ",";
            port.is_unread = *Verilated::commandArgsPlusMatch(plusarg.c_str());
        }
        while (next(&time, sizeof time)) {
            const bool was_high = UPLIClk;
            for (uint16_t at; (at = index()) < inputs_.size();) {
                next(inputs_[at].data, inputs_[at].size);
            }
            cycles += UPLIClk && !was_high;
            Vtop::eval_step();
            if (Verilated::gotFinish()) return "$finish";
            for (uint16_t at = 0, due = index(); at < outputs_.size(); ++at) {
                Port& port = outputs_[at];
                const bool is_due = at == due;
                size_t hash = 0;
                if (is_due) {
                    next(&hash, sizeof hash);
                    due = index();
                }
                if (port.is_unread) continue;
                if (port.changed() != is_due) return port.name;
                if (is_due && hash != std::hash<std::string>{}(port.last)) return port.name;
            }
        }
        return nullptr;
    }

  private:
    FILE* tape_;
    uint64_t time_ = ~0ULL;
    std::vector<Port> inputs_, outputs_;
};

int play(uint64_t& time) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    FILE* tape = opened("ualink_play=", "rb");
    if (!tape) return 1;
    uint64_t cycles = 0;
    const char* port = (new Taped(""))->play(tape, time, cycles);
    std::printf("ualink_play: %s %llu\n", port ? port : "same", (unsigned long long)cycles);
    return port ? kDiffers : 0;
}

}  // namespace
