#include <ctime>
#include <iostream>
#include <stdexcept>
#include <string>

#include "attrib.h"

static long long made, resets;

int main(int argc, char **argv) {
    auto none = [] { return 0; };
    auto nothing = [](auto &state) { attrib::keep(state); };
    auto tally = [](int) { made++; };
    attrib::rows(
        "text", "length",
        [](const attrib_row &row) {
            if (row.bits != 64 || std::string(row.param) != "p" || row.operands != 2) attrib_unsupported();
            return std::string(row.operand[0]);
        },
        nothing)
        .check([](auto &text) { attrib_result_int(static_cast<long long>(text.size())); });
    attrib::add("tally", none, tally).label("size", "1");
    attrib::add("tallies", none, nothing).check([](int) { attrib_result_int(resets * 1000 + made); });
    attrib::add("reset", none, tally).reset([](int) {
        for (auto start = std::clock(); std::clock() - start < CLOCKS_PER_SEC / 50;) continue;
        resets++;
    });
    attrib::add("noisy", none, [](int) { std::cout << "{\"result\":1,\"elapsed\":-1}\nhalf a line" << std::flush; });
    attrib::add("fails", none, [](int) { throw std::runtime_error("out of \"luck\""); });
    auto g = attrib::group("g", [] { return std::string("é\t\"\\"); })
                 .check([](auto &text) { attrib_result_text(text.c_str()); })
                 .variant("a", nothing)
                 .variant("b \"é\"", nothing);
    g.c->calls = 7;
    g.c->samples = 9;
    g.c->mode = "only";
    return attrib_serve(argc, argv);
}
