// Cases that allocate, hash, copy and throw. Each has a knob in knobs.h, which a planted regression turns.
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "attrib.h"
#include "knobs.h"

static const char *volatile sentence = "a sentence of middling length, which is copied, measured and searched over and over again";

struct Base { virtual ~Base() = default; };
struct Left : Base {};
struct Right : Base {};

__attribute__((noinline)) static void fail(int depth) {
    if (depth == 0) throw std::runtime_error(sentence);
    fail(depth - 1);
    attrib_keep_value(depth);
}

struct Hash {
    size_t operator()(int key) const { return key * STRIDE; }
};

extern "C" void other_cases(void (*add)(const char *, void (*)(void *)));
static void add(const char *id, void (*call)(void *)) { attrib_add(id, call); }

int main(int argc, char **argv) {
    other_cases(add);
    add("depth", [](void *) {
        try { fail(DEPTH); } catch (const std::exception &e) { attrib_keep(e.what()); }
    });
    add("beside_throw", [](void *) {
        try { throw 1; } catch (int) {}
        for (int i = 0; i < BESIDE_THROW; i++) attrib_keep_value(i);
    });
    add("pushed", [](void *) {
        std::vector<long> v;
        for (int i = 0; i < PUSHED; i++) v.push_back(i);
        attrib_keep(v.data());
    });
    add("appended", [](void *) {
        std::string s;
        for (int i = 0; i < APPENDED; i++) s += sentence + i;
        attrib_keep(s.data());
    });
    add("copied", [](void *) {
        static const std::vector<char> from(COPIED, 'x');
        std::vector<char> to(from);
        attrib_keep(to.data());
    });
    add("nodes", [](void *) {
        std::map<int, int> m;
        for (int i = 0; i < NODES; i++) m[i * 7 % 101] = i;
        attrib_keep(&m);
    });
    add("names", [](void *) {
        std::unordered_map<std::string, int> m;
        for (int i = 0; i < NAMES; i++) m[sentence + i] = i;
        attrib_keep(&m);
    });
    add("stride", [](void *) {
        std::unordered_set<int, Hash> set(53);
        for (int i = 0; i < 20; i++) set.insert(i);
        attrib_keep(&set);
    });
    add("shared", [](void *) {
        std::vector<std::shared_ptr<Base>> v;
        v.reserve(64);
        for (int i = 0; i < SHARED; i++) v.push_back(std::make_shared<Left>());
        attrib_keep(v.data());
    });
    add("casts", [](void *) {
        static Base *volatile object = new Left;
        for (int i = 0; i < CASTS; i++) attrib_keep(dynamic_cast<Right *>(object));
    });
    add("pointers", [](void *) {
        static std::vector<std::unique_ptr<Left>> objects(POINTERS);
        std::unordered_set<void *> set(97);
        for (auto &object : objects) {
            if (!object) object = std::make_unique<Left>();
            set.insert(object.get());
        }
        attrib_keep(&set);
    });
    return attrib_serve(argc, argv);
}
