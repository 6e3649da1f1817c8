/* The gmp backend: GMP for integers and rationals, MPFR for floats, and MPC
 * for complex numbers. Floats round to nearest. */
#include "backend.h"

#include <mpc.h>

static const char *libraries(void) {
    static char text[100];
    snprintf(text, sizeof text, "GMP %s + MPFR %s + MPC %s", gmp_version, mpfr_get_version(), mpc_get_version());
    return text;
}

static struct {
    mpz_ptr z[MAX_OPERANDS];
    mpq_ptr q[MAX_OPERANDS];
    mpfr_ptr f[MAX_OPERANDS];
    mpc_t c[MAX_OPERANDS];
} v;

static void put_integer(FILE *out, mpz_srcptr x) { gmp_fprintf(out, "{\"integer\":\"%Zd\"}", x); }

static void put_rational(FILE *out, mpq_srcptr x) {
    gmp_fprintf(out, "{\"numerator\":\"%Zd\",\"denominator\":\"%Zd\"}", mpq_numref(x), mpq_denref(x));
}

static void put_float(FILE *out, mpfr_srcptr x) {
    mpq_t exact;
    mpq_init(exact);
    mpfr_get_q(exact, x);
    put_rational(out, exact);
    mpq_clear(exact);
}

static void put_complex(FILE *out, mpc_srcptr x) {
    fputs("{\"real\":", out);
    put_float(out, mpc_realref(x));
    fputs(",\"imag\":", out);
    put_float(out, mpc_imagref(x));
    fputc('}', out);
}

/* In a statement, r is the result, and Z(k), Q(k), F(k) and C(k) are the operands. */
#define Z(k) (v.z[k])
#define Q(k) (v.q[k])
#define F(k) (v.f[k])
#define C(k) (v.c[k])
#define NEAR MPFR_RNDN
#define CNEAR MPC_RNDNN

#define INTEGER(family, op, ...) CALL(family, op, mpz_t r, mpz_init(r), put_integer, mpz_clear(r), __VA_ARGS__)
#define RATIONAL(family, op, ...) CALL(family, op, mpq_t r, mpq_init(r), put_rational, mpq_clear(r), __VA_ARGS__)
#define FLOAT(family, op, ...) CALL(family, op, mpfr_t r, mpfr_init2(r, s->bits), put_float, mpfr_clear(r), __VA_ARGS__)
#define COMPLEX(op, ...) CALL(complex, op, mpc_t r, mpc_init2(r, s->bits), put_complex, mpc_clear(r), __VA_ARGS__)
#define TEXT(family, op, ...) CALL(family, op, char *r, , put_text, free(r), __VA_ARGS__)

INTEGER(integer, add, mpz_add(r, Z(0), Z(1)))
INTEGER(integer, subtract, mpz_sub(r, Z(0), Z(1)))
INTEGER(integer, multiply, mpz_mul(r, Z(0), Z(1)))
INTEGER(integer, square, mpz_mul(r, Z(0), Z(0)))
INTEGER(integer, floordiv, mpz_fdiv_q(r, Z(0), Z(1)))
INTEGER(integer, mod, mpz_fdiv_r(r, Z(0), Z(1)))
INTEGER(integer, and, mpz_and(r, Z(0), Z(1)))
INTEGER(integer, or, mpz_ior(r, Z(0), Z(1)))
INTEGER(integer, xor, mpz_xor(r, Z(0), Z(1)))
INTEGER(integer, negate, mpz_neg(r, Z(0)))
INTEGER(integer, shift_left, mpz_mul_2exp(r, Z(0), s->param))
INTEGER(integer, shift_right, mpz_fdiv_q_2exp(r, Z(0), s->param))
INTEGER(integer, gcd, mpz_gcd(r, Z(0), Z(1)))
SIGN(integer, compare, mpz_cmp(Z(0), Z(1)))

INTEGER(integer, lcm, mpz_lcm(r, Z(0), Z(1)))
INTEGER(integer, isqrt, mpz_sqrt(r, Z(0)))
INTEGER(integer, iroot, mpz_root(r, Z(0), s->param))
INTEGER(integer, power, mpz_pow_ui(r, Z(0), s->param))
INTEGER(integer, divexact, mpz_divexact(r, Z(0), Z(1)))
INTEGER(integer, invmod, mpz_invert(r, Z(0), Z(1)))
INTEGER(integer, powmod, mpz_powm(r, Z(0), Z(1), Z(2)))
INTEGER(integer, factorial, mpz_fac_ui(r, mpz_get_ui(Z(0))))
INTEGER(integer, binomial, mpz_bin_uiui(r, mpz_get_ui(Z(0)), s->param))
SIGN(integer, jacobi, mpz_jacobi(Z(0), Z(1)))
/* Up to 24 rounds mean the Baillie-PSW test alone. */
SIGN(integer, is_prime, mpz_probab_prime_p(Z(0), 24))

RATIONAL(rational, add, mpq_add(r, Q(0), Q(1)))
RATIONAL(rational, subtract, mpq_sub(r, Q(0), Q(1)))
RATIONAL(rational, multiply, mpq_mul(r, Q(0), Q(1)))
RATIONAL(rational, square, mpq_mul(r, Q(0), Q(0)))
RATIONAL(rational, divide, mpq_div(r, Q(0), Q(1)))
RATIONAL(rational, invert, mpq_inv(r, Q(0)))
INTEGER(rational, floor, mpz_fdiv_q(r, mpq_numref(Q(0)), mpq_denref(Q(0))))
SIGN(rational, compare, mpq_cmp(Q(0), Q(1)))

FLOAT(float, add, mpfr_add(r, F(0), F(1), NEAR))
FLOAT(float, subtract, mpfr_sub(r, F(0), F(1), NEAR))
FLOAT(float, multiply, mpfr_mul(r, F(0), F(1), NEAR))
FLOAT(float, square, mpfr_sqr(r, F(0), NEAR))
FLOAT(float, divide, mpfr_div(r, F(0), F(1), NEAR))
FLOAT(float, sqrt, mpfr_sqrt(r, F(0), NEAR))
FLOAT(float, fma, mpfr_fma(r, F(0), F(1), F(2), NEAR))
SIGN(float, compare, mpfr_cmp(F(0), F(1)))

FLOAT(float, exp, mpfr_exp(r, F(0), NEAR))
FLOAT(float, log, mpfr_log(r, F(0), NEAR))
FLOAT(float, sin, mpfr_sin(r, F(0), NEAR))
FLOAT(float, cos, mpfr_cos(r, F(0), NEAR))
FLOAT(float, tan, mpfr_tan(r, F(0), NEAR))
FLOAT(float, atan, mpfr_atan(r, F(0), NEAR))
FLOAT(float, sinh, mpfr_sinh(r, F(0), NEAR))
FLOAT(float, tanh, mpfr_tanh(r, F(0), NEAR))
FLOAT(float, gamma, mpfr_gamma(r, F(0), NEAR))
FLOAT(float, erf, mpfr_erf(r, F(0), NEAR))
FLOAT(float, pow, mpfr_pow(r, F(0), F(1), NEAR))

COMPLEX(add, mpc_add(r, C(0), C(1), CNEAR))
COMPLEX(subtract, mpc_sub(r, C(0), C(1), CNEAR))
COMPLEX(multiply, mpc_mul(r, C(0), C(1), CNEAR))
COMPLEX(square, mpc_sqr(r, C(0), CNEAR))
COMPLEX(divide, mpc_div(r, C(0), C(1), CNEAR))
COMPLEX(sqrt, mpc_sqrt(r, C(0), CNEAR))
FLOAT(complex, abs, mpc_abs(r, C(0), NEAR))

COMPLEX(exp, mpc_exp(r, C(0), CNEAR))
COMPLEX(log, mpc_log(r, C(0), CNEAR))
COMPLEX(sin, mpc_sin(r, C(0), CNEAR))
COMPLEX(cos, mpc_cos(r, C(0), CNEAR))
COMPLEX(tan, mpc_tan(r, C(0), CNEAR))
COMPLEX(atan, mpc_atan(r, C(0), CNEAR))
COMPLEX(pow, mpc_pow(r, C(0), C(1), CNEAR))

TEXT(integer, integer_to_text, r = mpz_get_str(NULL, 10, Z(0)))
TEXT(integer, integer_to_hex, r = mpz_get_str(NULL, 16, Z(0)))
TEXT(rational, rational_to_text, r = mpq_get_str(NULL, 10, Q(0)))
CALL(float, float_to_text, char *r, , put_text, mpfr_free_str(r), mpfr_asprintf(&r, "%.*Re", (int)s->param - 1, F(0)))
INTEGER(text, integer_from_text, mpz_set_str(r, s->text, 10))
INTEGER(text, integer_from_hex, mpz_set_str(r, s->text, 16))
RATIONAL(text, rational_from_text, mpq_set_str(r, s->text, 10); mpq_canonicalize(r))
FLOAT(text, float_from_text, mpfr_set_str(r, s->text, 10, NEAR))

/* GMP has no vectors. Its batch keeps one array of results, and its loop makes
 * and drops each in turn. */
#define INTEGERS(op, ...) ELEMENTWISE(integer_batch, op, mpz_t, mpz_init, put_integer, mpz_clear, __VA_ARGS__)
#define FLOATS(op, ...) ELEMENTWISE(float_batch, op, mpfr_t, INIT_FLOAT, put_float, mpfr_clear, __VA_ARGS__)
#define INIT_FLOAT(x) mpfr_init2(x, s->bits)

INTEGERS(integer_add, mpz_add(r, Z(0) + i, Z(1) + i))
INTEGERS(integer_multiply, mpz_mul(r, Z(0) + i, Z(1) + i))
FLOATS(float_add, mpfr_add(r, F(0) + i, F(1) + i, NEAR))
FLOATS(float_multiply, mpfr_mul(r, F(0) + i, F(1) + i, NEAR))

static void add_anew(mpz_ptr sum, mpz_srcptr x) {
    mpz_t next;
    mpz_init(next);
    mpz_add(next, sum, x);
    mpz_swap(next, sum);
    mpz_clear(next);
}

static void add_product_anew(mpz_ptr sum, mpz_srcptr x, mpz_srcptr y) {
    mpz_t product;
    mpz_init(product);
    mpz_mul(product, x, y);
    add_anew(sum, product);
    mpz_clear(product);
}

INTEGER(integer_batch, integer_sum, EACH mpz_add(r, r, Z(0) + i))
INTEGER(integer_batch, integer_sum_loop, EACH add_anew(r, Z(0) + i))
INTEGER(integer_batch, integer_dot, EACH mpz_addmul(r, Z(0) + i, Z(1) + i))
INTEGER(integer_batch, integer_dot_loop, EACH add_product_anew(r, Z(0) + i, Z(1) + i))

static void load(state *s, int k, mpq_ptr numbers) {
    if (is_family(s, "integer")) {
        Z(k) = allocate(s->length, sizeof(mpz_t));
        EACH mpz_init_set(Z(k) + i, mpq_numref(numbers + i));
    } else if (is_family(s, "rational")) {
        Q(k) = allocate(1, sizeof(mpq_t));
        mpq_init(Q(k));
        mpq_set(Q(k), numbers);
    } else if (is_family(s, "float")) {
        F(k) = allocate(s->length, sizeof(mpfr_t));
        EACH {
            mpfr_init2(F(k) + i, s->bits);
            mpfr_set_q(F(k) + i, numbers + i, NEAR);
        }
    } else {
        mpc_init2(C(k), s->bits);
        mpc_set_q_q(C(k), numbers, numbers + 1, CNEAR);
    }
}

static void unload(state *s, int k) {
    if (Z(k))
        EACH mpz_clear(Z(k) + i);
    else if (Q(k))
        mpq_clear(Q(k));
    else if (F(k))
        EACH mpfr_clear(F(k) + i);
    else
        mpc_clear(C(k));
    free(Z(k));
    free(Q(k));
    free(F(k));
    Z(k) = NULL;
    Q(k) = NULL;
    F(k) = NULL;
}
