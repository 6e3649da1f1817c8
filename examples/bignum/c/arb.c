/* The arb backend: FLINT for integers and rationals, and Arb for the rest. */
#include "backend.h"

#include <mpfr.h>

#include <flint/fmpq.h>
#include <flint/fmpz_vec.h>
#if __FLINT_VERSION >= 3
#include <flint/acb.h>
#include <flint/arb_hypgeom.h>
static const char *libraries(void) { return "FLINT " FLINT_VERSION; }
#else
#include <acb.h>
#include <arb_hypgeom.h>
static const char *libraries(void) { return "FLINT " FLINT_VERSION " + Arb " ARB_VERSION; }
#endif

/* A float is held as a ball of radius zero. */
static struct {
    fmpz *z[MAX_OPERANDS];
    fmpq_t q[MAX_OPERANDS];
    arb_ptr b[MAX_OPERANDS];
    acb_t c[MAX_OPERANDS];
} v;

static void put_fmpz(FILE *out, const fmpz_t x) {
    fputs("{\"integer\":\"", out);
    fmpz_fprint(out, x);
    fputs("\"}", out);
}

static void put_fmpq(FILE *out, const fmpq_t x) {
    fputs("{\"numerator\":\"", out);
    fmpz_fprint(out, fmpq_numref(x));
    fputs("\",\"denominator\":\"", out);
    fmpz_fprint(out, fmpq_denref(x));
    fputs("\"}", out);
}

static void put_float(FILE *out, const arf_t x) {
    fmpq_t exact;
    fmpq_init(exact);
    arf_get_fmpq(exact, x);
    put_fmpq(out, exact);
    fmpq_clear(exact);
}

static void put_ball(FILE *out, const arb_t x) {
    fmpq_t exact;
    fmpq_init(exact);
    fputs("{\"ball\":{\"mid\":\"", out);
    arf_get_fmpq(exact, arb_midref(x));
    fmpq_fprint(out, exact);
    fputs("\",\"rad\":\"", out);
    mag_get_fmpq(exact, arb_radref(x));
    fmpq_fprint(out, exact);
    fputs("\"}}", out);
    fmpq_clear(exact);
}

static void put_midpoint(FILE *out, const arb_t x) { put_float(out, arb_midref(x)); }

static void put_parts(FILE *out, const acb_t x, void (*put)(FILE *, const arb_t)) {
    fputs("{\"real\":", out);
    put(out, acb_realref(x));
    fputs(",\"imag\":", out);
    put(out, acb_imagref(x));
    fputc('}', out);
}

static void put_complex(FILE *out, const acb_t x) { put_parts(out, x, put_midpoint); }

static void put_complex_ball(FILE *out, const acb_t x) { put_parts(out, x, put_ball); }

/* settle rounds a ball's midpoint to nearest, if every point of the ball rounds alike. */
static int settle(arb_t x, slong bits) {
    if (!arb_can_round_arf(x, bits, ARF_RND_NEAR))
        return 0;
    arf_set_round(arb_midref(x), arb_midref(x), bits, ARF_RND_NEAR);
    return 1;
}

static int settle_parts(acb_t x, slong bits) { return settle(acb_realref(x), bits) && settle(acb_imagref(x), bits); }

/* In a statement, r is the result, p the working precision, and Z(k), Q(k),
 * F(k), B(k) and C(k) are the operands. */
#define Z(k) (v.z[k])
#define Q(k) (v.q[k])
#define B(k) (v.b[k])
#define F(k) arb_midref(B(k))
#define C(k) (v.c[k])
#define NEAR ARF_RND_NEAR

#define INTEGER(family, op, ...) CALL(family, op, fmpz_t r, fmpz_init(r), put_fmpz, fmpz_clear(r), __VA_ARGS__)
#define RATIONAL(family, op, ...) CALL(family, op, fmpq_t r, fmpq_init(r), put_fmpq, fmpq_clear(r), __VA_ARGS__)
#define FLOAT(op, ...) CALL(float, op, arf_t r, arf_init(r), put_float, arf_clear(r), __VA_ARGS__)
#define TEXT(family, op, ...) CALL(family, op, char *r, , put_text, flint_free(r), __VA_ARGS__)
#define BALL(family, op, ...) \
    CALL(family, op, arb_t r, arb_init(r), put_ball, arb_clear(r), slong p = s->bits; __VA_ARGS__)
#define COMPLEX_BALL(op, ...) \
    CALL(complex_ball, op, acb_t r, acb_init(r), put_complex_ball, acb_clear(r), slong p = s->bits; __VA_ARGS__)

/* A correctly rounded result comes from ever tighter balls. */
#define UNTIL(settled, ...) \
    for (slong p = s->bits + 32;; p *= 2) { __VA_ARGS__; if (settled(r, s->bits)) break; }
#define ROUNDED(family, op, ...) \
    CALL(family, op, arb_t r, arb_init(r), put_midpoint, arb_clear(r), UNTIL(settle, __VA_ARGS__))
#define COMPLEX(op, ...) CALL(complex, op, acb_t r, acb_init(r), put_complex, acb_clear(r), UNTIL(settle_parts, __VA_ARGS__))

#define REAL_FUNCTION(op, ...) BALL(ball, op, __VA_ARGS__) ROUNDED(float, op, __VA_ARGS__)
#define COMPLEX_FUNCTION(op, ...) COMPLEX_BALL(op, __VA_ARGS__) COMPLEX(op, __VA_ARGS__)

INTEGER(integer, add, fmpz_add(r, Z(0), Z(1)))
INTEGER(integer, subtract, fmpz_sub(r, Z(0), Z(1)))
INTEGER(integer, multiply, fmpz_mul(r, Z(0), Z(1)))
INTEGER(integer, square, fmpz_mul(r, Z(0), Z(0)))
INTEGER(integer, floordiv, fmpz_fdiv_q(r, Z(0), Z(1)))
INTEGER(integer, mod, fmpz_fdiv_r(r, Z(0), Z(1)))
INTEGER(integer, and, fmpz_and(r, Z(0), Z(1)))
INTEGER(integer, or, fmpz_or(r, Z(0), Z(1)))
INTEGER(integer, xor, fmpz_xor(r, Z(0), Z(1)))
INTEGER(integer, negate, fmpz_neg(r, Z(0)))
INTEGER(integer, shift_left, fmpz_mul_2exp(r, Z(0), s->param))
INTEGER(integer, shift_right, fmpz_fdiv_q_2exp(r, Z(0), s->param))
INTEGER(integer, gcd, fmpz_gcd(r, Z(0), Z(1)))
SIGN(integer, compare, fmpz_cmp(Z(0), Z(1)))

INTEGER(integer, lcm, fmpz_lcm(r, Z(0), Z(1)))
INTEGER(integer, isqrt, fmpz_sqrt(r, Z(0)))
INTEGER(integer, iroot, fmpz_root(r, Z(0), s->param))
INTEGER(integer, power, fmpz_pow_ui(r, Z(0), s->param))
INTEGER(integer, divexact, fmpz_divexact(r, Z(0), Z(1)))
INTEGER(integer, invmod, fmpz_invmod(r, Z(0), Z(1)))
INTEGER(integer, powmod, fmpz_powm(r, Z(0), Z(1), Z(2)))
INTEGER(integer, factorial, fmpz_fac_ui(r, fmpz_get_ui(Z(0))))
INTEGER(integer, binomial, fmpz_bin_uiui(r, fmpz_get_ui(Z(0)), s->param))
SIGN(integer, jacobi, fmpz_jacobi(Z(0), Z(1)))
SIGN(integer, is_prime, fmpz_is_probabprime_BPSW(Z(0)))

RATIONAL(rational, add, fmpq_add(r, Q(0), Q(1)))
RATIONAL(rational, subtract, fmpq_sub(r, Q(0), Q(1)))
RATIONAL(rational, multiply, fmpq_mul(r, Q(0), Q(1)))
RATIONAL(rational, square, fmpq_mul(r, Q(0), Q(0)))
RATIONAL(rational, divide, fmpq_div(r, Q(0), Q(1)))
RATIONAL(rational, invert, fmpq_inv(r, Q(0)))
INTEGER(rational, floor, fmpz_fdiv_q(r, fmpq_numref(Q(0)), fmpq_denref(Q(0))))
SIGN(rational, compare, fmpq_cmp(Q(0), Q(1)))

FLOAT(add, arf_add(r, F(0), F(1), s->bits, NEAR))
FLOAT(subtract, arf_sub(r, F(0), F(1), s->bits, NEAR))
FLOAT(multiply, arf_mul(r, F(0), F(1), s->bits, NEAR))
FLOAT(square, arf_mul(r, F(0), F(0), s->bits, NEAR))
FLOAT(divide, arf_div(r, F(0), F(1), s->bits, NEAR))
FLOAT(sqrt, arf_sqrt(r, F(0), s->bits, NEAR))
FLOAT(fma, arf_fma(r, F(0), F(1), F(2), s->bits, NEAR))
SIGN(float, compare, arf_cmp(F(0), F(1)))

BALL(ball, add, arb_add(r, B(0), B(1), p))
BALL(ball, subtract, arb_sub(r, B(0), B(1), p))
BALL(ball, multiply, arb_mul(r, B(0), B(1), p))
BALL(ball, square, arb_sqr(r, B(0), p))
BALL(ball, divide, arb_div(r, B(0), B(1), p))
BALL(ball, sqrt, arb_sqrt(r, B(0), p))

REAL_FUNCTION(exp, arb_exp(r, B(0), p))
REAL_FUNCTION(log, arb_log(r, B(0), p))
REAL_FUNCTION(sin, arb_sin(r, B(0), p))
REAL_FUNCTION(cos, arb_cos(r, B(0), p))
REAL_FUNCTION(tan, arb_tan(r, B(0), p))
REAL_FUNCTION(atan, arb_atan(r, B(0), p))
REAL_FUNCTION(sinh, arb_sinh(r, B(0), p))
REAL_FUNCTION(tanh, arb_tanh(r, B(0), p))
REAL_FUNCTION(gamma, arb_gamma(r, B(0), p))
REAL_FUNCTION(erf, arb_hypgeom_erf(r, B(0), p))
REAL_FUNCTION(pow, arb_pow(r, B(0), B(1), p))

COMPLEX_FUNCTION(add, acb_add(r, C(0), C(1), p))
COMPLEX_FUNCTION(subtract, acb_sub(r, C(0), C(1), p))
COMPLEX_FUNCTION(multiply, acb_mul(r, C(0), C(1), p))
COMPLEX_FUNCTION(square, acb_sqr(r, C(0), p))
COMPLEX_FUNCTION(divide, acb_div(r, C(0), C(1), p))
COMPLEX_FUNCTION(sqrt, acb_sqrt(r, C(0), p))
COMPLEX_FUNCTION(exp, acb_exp(r, C(0), p))
COMPLEX_FUNCTION(log, acb_log(r, C(0), p))
COMPLEX_FUNCTION(sin, acb_sin(r, C(0), p))
COMPLEX(cos, acb_cos(r, C(0), p))
COMPLEX(tan, acb_tan(r, C(0), p))
COMPLEX(atan, acb_atan(r, C(0), p))
COMPLEX(pow, acb_pow(r, C(0), C(1), p))
BALL(complex_ball, abs, acb_abs(r, C(0), p))
ROUNDED(complex, abs, acb_abs(r, C(0), p))

TEXT(integer, integer_to_text, r = fmpz_get_str(NULL, 10, Z(0)))
TEXT(integer, integer_to_hex, r = fmpz_get_str(NULL, 16, Z(0)))
TEXT(rational, rational_to_text, r = fmpq_get_str(NULL, 10, Q(0)))
INTEGER(text, integer_from_text, fmpz_set_str(r, s->text, 10))
INTEGER(text, integer_from_hex, fmpz_set_str(r, s->text, 16))
RATIONAL(text, rational_from_text, fmpq_set_str(r, s->text, 10); fmpq_canonicalise(r))

#define INTEGERS(op, ...) ELEMENTWISE(integer_batch, op, fmpz_t, fmpz_init, put_fmpz, fmpz_clear, __VA_ARGS__)
#define FLOATS(op, ...) ELEMENTWISE(float_batch, op, arf_t, arf_init, put_float, arf_clear, __VA_ARGS__)
#define BALLS(op, ...) ELEMENTWISE(ball_batch, op, arb_t, arb_init, put_ball, arb_clear, __VA_ARGS__)

INTEGERS(integer_add, fmpz_add(r, Z(0) + i, Z(1) + i))
INTEGERS(integer_multiply, fmpz_mul(r, Z(0) + i, Z(1) + i))
FLOATS(float_add, arf_add(r, arb_midref(B(0) + i), arb_midref(B(1) + i), s->bits, NEAR))
FLOATS(float_multiply, arf_mul(r, arb_midref(B(0) + i), arb_midref(B(1) + i), s->bits, NEAR))
BALLS(ball_add, arb_add(r, B(0) + i, B(1) + i, s->bits))

static void add_anew(fmpz_t sum, const fmpz_t x) {
    fmpz_t next;
    fmpz_init(next);
    fmpz_add(next, sum, x);
    fmpz_swap(next, sum);
    fmpz_clear(next);
}

static void add_product_anew(fmpz_t sum, const fmpz_t x, const fmpz_t y) {
    fmpz_t product;
    fmpz_init(product);
    fmpz_mul(product, x, y);
    add_anew(sum, product);
    fmpz_clear(product);
}

static void add_ball_product_anew(arb_t sum, const arb_t x, const arb_t y, slong p) {
    arb_t next;
    arb_init(next);
    arb_mul(next, x, y, p);
    arb_add(next, sum, next, p);
    arb_swap(next, sum);
    arb_clear(next);
}

INTEGER(integer_batch, integer_sum, _fmpz_vec_sum(r, Z(0), s->length))
INTEGER(integer_batch, integer_sum_loop, EACH add_anew(r, Z(0) + i))
INTEGER(integer_batch, integer_dot, _fmpz_vec_dot(r, Z(0), Z(1), s->length))
INTEGER(integer_batch, integer_dot_loop, EACH add_product_anew(r, Z(0) + i, Z(1) + i))
BALL(ball_batch, ball_dot, arb_dot(r, NULL, 0, B(0), 1, B(1), 1, s->length, p))
BALL(ball_batch, ball_dot_loop, EACH add_ball_product_anew(r, B(0) + i, B(1) + i, p))

static void set_dyadic(arf_t x, mpq_srcptr number) {
    arf_set_mpz(x, mpq_numref(number));
    arf_mul_2exp_si(x, x, 1 - (slong)mpz_sizeinbase(mpq_denref(number), 2));
}

/* set_ball reads a midpoint, and a radius if the family has them. It returns the next number. */
static mpq_ptr set_ball(const state *s, arb_t x, mpq_ptr number) {
    set_dyadic(arb_midref(x), number++);
    if (strstr(s->family, "ball")) {
        arf_t radius;
        arf_init(radius);
        set_dyadic(radius, number++);
        arb_add_error_arf(x, radius);
        arf_clear(radius);
    }
    return number;
}

static void load(state *s, int k, mpq_ptr numbers) {
    if (is_family(s, "integer")) {
        Z(k) = _fmpz_vec_init(s->length);
        EACH fmpz_set_mpz(Z(k) + i, mpq_numref(numbers + i));
    } else if (is_family(s, "rational")) {
        fmpq_init(Q(k));
        fmpq_set_mpq(Q(k), numbers);
    } else if (is_family(s, "complex")) {
        acb_init(C(k));
        set_ball(s, acb_imagref(C(k)), set_ball(s, acb_realref(C(k)), numbers));
    } else {
        B(k) = _arb_vec_init(s->length);
        EACH numbers = set_ball(s, B(k) + i, numbers);
    }
}

static void unload(state *s, int k) {
    if (Z(k))
        _fmpz_vec_clear(Z(k), s->length);
    else if (B(k))
        _arb_vec_clear(B(k), s->length);
    else if (is_family(s, "rational"))
        fmpq_clear(Q(k));
    else
        acb_clear(C(k));
    Z(k) = NULL;
    B(k) = NULL;
}
