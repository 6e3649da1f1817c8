#include <algorithm>
#include <string>
#include <vector>

#include "attrib.h"

static void shuffle(std::vector<size_t> &v) {
    for (size_t i = 0; i < v.size(); i++) v[i] = i * 7919 % v.size();
}

int main(int argc, char **argv) {
    // The first lambda is the set-up, which is neither counted nor timed.
    // Sorting changes its input, so a reset restores it before each call.
    attrib::add(
        "sort.shuffled", [] { return std::vector<size_t>(1000); },
        [](auto &v) { std::sort(v.begin(), v.end()); })
        .reset(shuffle);

    // The compiler would remove work whose result is not kept.
    attrib::add(
        "parse.integer", [] { return std::string("1234567890"); },
        [](auto &text) { attrib::keep(std::stol(text)); });

    return attrib_serve(argc, argv);
}
