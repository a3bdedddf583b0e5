// Vectors, packed vectors, matrices and arrays.

namespace metal {

template<bool, typename T = void> struct enable_if {};
template<typename T> struct enable_if<true, T> { typedef T type; };
template<bool B, typename T = void> using enable_if_t = typename enable_if<B, T>::type;
template<bool, typename T, typename F> struct conditional { typedef T type; };
template<typename T, typename F> struct conditional<false, T, F> { typedef F type; };
template<typename T> struct is_integral { static constexpr bool value = __is_integral(T); };
template<typename A, typename B> struct is_same { static constexpr bool value = __is_same(A, B); };
template<typename A, typename B> constexpr bool is_same_v = __is_same(A, B);
template<typename T> struct remove_reference { typedef T type; };
template<typename T> struct remove_reference<T&> { typedef T type; };
template<typename T> struct remove_reference<T&&> { typedef T type; };
template<typename T> T declval();
#define WHERE(...) typename enable_if<(__VA_ARGS__), int>::type = 0

template<typename T, int N> struct vec;
template<typename T, int N> struct packed_vec;

// How many components a constructor's argument gives to a vector of T. Vectors of other components give too many.
template<typename T, typename A> constexpr int lanes_of = __is_arithmetic(A) || __is_enum(A) ? 1 : 99;
template<typename T, int N> constexpr int lanes_of<T, vec<T, N>> = N;
template<typename T, int N> constexpr int lanes_of<T, packed_vec<T, N>> = N;

#define EACH_LANE(result, ...) result r; for (int i = 0; i < N; i++) r[i] = __VA_ARGS__; return r;

// Operators take two vectors of one type. Only scalars and packed vectors convert to that by themselves.
template<typename T, int N> struct operators {
    typedef vec<T, N> V;
    typedef vec<bool, N> B;
    // The components of a vector are not promoted, so a product of `ushort`s wraps.
    typedef typename conditional<__is_same(T, ushort), uint, T>::type Operand;
#define ARITHMETIC(op) friend V operator op(V a, V b) { EACH_LANE(V, T(Operand(a[i]) op Operand(b[i]))) }
    ARITHMETIC(+) ARITHMETIC(-) ARITHMETIC(*) ARITHMETIC(/) ARITHMETIC(%) ARITHMETIC(&) ARITHMETIC(|) ARITHMETIC(^)
#define SHIFT(op) \
    friend V operator op(V a, V b) { EACH_LANE(V, T(a[i] op (b[i] & (8 * sizeof(T) - 1)))) } \
    template<typename U, WHERE(sizeof(U) == sizeof(T) && !__is_same(U, T))> \
    friend V operator op(V a, vec<U, N> b) { return a op V(b); }
    SHIFT(<<) SHIFT(>>)
#define RELATION(op) friend B operator op(V a, V b) { EACH_LANE(B, a[i] op b[i]) }
    RELATION(==) RELATION(!=) RELATION(<) RELATION(<=) RELATION(>) RELATION(>=) RELATION(&&) RELATION(||)
    friend V operator-(V a) { EACH_LANE(V, T(-a[i])) }
    friend V operator~(V a) { EACH_LANE(V, T(~a[i])) }
    friend B operator!(V a) { EACH_LANE(B, !a[i]) }
};

#define ASSIGNMENT(op) \
    template<typename U> void operator op##=(U other) { *this = vec<T, N>(*this) op other; } \
    template<typename U> void operator op##=(U other) volatile { *this = vec<T, N>(*this) op other; }
#define ASSIGNMENTS \
    ASSIGNMENT(+) ASSIGNMENT(-) ASSIGNMENT(*) ASSIGNMENT(/) ASSIGNMENT(%) ASSIGNMENT(&) ASSIGNMENT(|) ASSIGNMENT(^) \
    ASSIGNMENT(<<) ASSIGNMENT(>>)

// Each swizzle is a property. FOR calls a macro with each of the first n lanes, after the lanes so far.
#define FOR_2(m, ...) m(__VA_ARGS__, x, r) m(__VA_ARGS__, y, g)
#define FOR_3(m, ...) m(__VA_ARGS__, x, r) m(__VA_ARGS__, y, g) m(__VA_ARGS__, z, b)
#define FOR_4(m, ...) m(__VA_ARGS__, x, r) m(__VA_ARGS__, y, g) m(__VA_ARGS__, z, b) m(__VA_ARGS__, w, a)
#define PROPERTY(n, name, colour, stores, ...) \
    vec<T, n> get_##name() const volatile { return vec<T, n>(__VA_ARGS__); } \
    void put_##name(vec<T, n> v) volatile { stores; } \
    __declspec(property(get = get_##name, put = put_##name)) vec<T, n> name, colour;
#define SWIZZLE_2(_, p, P, q, Q) PROPERTY(2, p##q, P##Q, (p = v.x, q = v.y), p, q)
#define SWIZZLE_3(_, p, P, q, Q, s, S) PROPERTY(3, p##q##s, P##Q##S, (p = v.x, q = v.y, s = v.z), p, q, s)
#define SWIZZLE_4(_, p, P, q, Q, s, S, t, U) \
    PROPERTY(4, p##q##s##t, P##Q##S##U, (p = v.x, q = v.y, s = v.z, t = v.w), p, q, s, t)
// A macro cannot call itself, so each depth waits for another scan.
#define NOTHING
#define LATER(m) m NOTHING
#define SCAN(...) __VA_ARGS__
#define FOR(n) FOR_##n
#define DEPTH_1(n, ...) LATER(FOR)(n)(DEPTH_2, n, __VA_ARGS__)
#define DEPTH_2(n, ...) SWIZZLE_2(n, __VA_ARGS__) LATER(FOR)(n)(DEPTH_3, n, __VA_ARGS__)
#define DEPTH_3(n, ...) SWIZZLE_3(n, __VA_ARGS__) LATER(FOR)(n)(SWIZZLE_4, n, __VA_ARGS__)
#define SWIZZLES(n) SCAN(SCAN(SCAN(FOR_##n(DEPTH_1, n))))
#define LANE(_, name, colour) union { T name, colour; };

template<typename T, int N> struct lanes;
template<typename T> struct lanes<T, 2> { FOR_2(LANE, _) SWIZZLES(2) };
template<typename T> struct lanes<T, 3> { FOR_3(LANE, _) SWIZZLES(3) };
template<typename T> struct lanes<T, 4> { FOR_4(LANE, _) SWIZZLES(4) };

#define SUBSCRIPTS \
    T& operator[](long i) { return (&this->x)[i]; } \
    T operator[](long i) const { return (&this->x)[i]; } \
    volatile T& operator[](long i) volatile { return (&this->x)[i]; } \
    T operator[](long i) const volatile { return (&this->x)[i]; }

// Three components have the size and the alignment of four.
template<typename T, int N> struct alignas(sizeof(T) * (N == 3 ? 4 : N)) vec : lanes<T, N>, operators<T, N> {
    vec() = default;
    template<typename S, WHERE(lanes_of<T, S> == 1)> vec(S all) { for (int i = 0; i < N; i++) (*this)[i] = T(all); }
    template<typename U, WHERE(!__is_same(U, T))> explicit vec(vec<U, N> v) { copy(v); }
    template<typename U, WHERE(!__is_same(U, T))> explicit vec(packed_vec<U, N> v) { copy(v); }
    template<int = 0> vec(const volatile vec& v) { copy(v); }
    template<int = 0> vec(const volatile packed_vec<T, N>& v) { copy(v); }
    template<typename A, typename... R, WHERE(sizeof...(R) > 0 && (lanes_of<T, A> + ... + lanes_of<T, R>) == N)>
    vec(A first, R... rest) { int i = 0; put(i, first); (put(i, rest), ...); }
    template<int = 0> void operator=(vec v) volatile { for (int i = 0; i < N; i++) (*this)[i] = v[i]; }
#ifndef __OPENCL_CPP_VERSION__
    // The specification does not say whether a store touches the fourth of three components. This one does not.
    vec(const vec&) = default;
    vec& operator=(const vec& v) { copy(v); return *this; }
#endif
    SUBSCRIPTS
    ASSIGNMENTS

private:
    template<typename U> void copy(const U& v) { for (int i = 0; i < N; i++) (*this)[i] = T(v[i]); }
    template<typename S, WHERE(lanes_of<T, S> == 1)> void put(int& i, S part) { (*this)[i++] = T(part); }
    template<typename S, WHERE(lanes_of<T, S> != 1)> void put(int& i, S part) {
        for (int j = 0; j < lanes_of<T, S>; j++) (*this)[i++] = part[j];
    }
};

template<typename T, int N> struct packed_vec : lanes<T, N>, operators<T, N> {
    packed_vec() = default;
    packed_vec(vec<T, N> v) { for (int i = 0; i < N; i++) (*this)[i] = v[i]; }
    template<int = 0> packed_vec(const volatile packed_vec& v) : packed_vec(vec<T, N>(v)) {}
    template<typename... A, WHERE(((lanes_of<T, A> == 1) && ...) && (sizeof...(A) == N || sizeof...(A) == 1))>
    explicit packed_vec(A... parts) : packed_vec(vec<T, N>(parts...)) {}
    template<int = 0> void operator=(packed_vec v) volatile { for (int i = 0; i < N; i++) (*this)[i] = v[i]; }
    SUBSCRIPTS
    ASSIGNMENTS
};

template<typename T, int C, int R = C> struct matrix {
    static_assert(__is_same(T, float) || __is_same(T, half), "a matrix holds floats");
    typedef vec<T, R> Column;
    Column columns[C];

    matrix() = default;
    explicit matrix(T diagonal) { for (int c = 0; c < C; c++) for (int r = 0; r < R; r++) columns[c][r] = c == r ? diagonal : T(0); }
    template<typename... A, WHERE(sizeof...(A) == C && ((lanes_of<T, A> == R) && ...))>
    matrix(A... parts) : columns{Column(parts)...} {}
    template<typename... A, WHERE(sizeof...(A) == C * R && ((lanes_of<T, A> == 1) && ...)), int = 0>
    matrix(A... parts) { int i = 0; ((columns[i / R][i % R] = T(parts), i++), ...); }
    template<typename U> explicit matrix(matrix<U, C, R> m) { for (int c = 0; c < C; c++) columns[c] = Column(m[c]); }
    Column& operator[](long c) { return columns[c]; }
    const Column& operator[](long c) const { return columns[c]; }

#define EACH_COLUMN(...) matrix m; for (int c = 0; c < C; c++) m[c] = __VA_ARGS__; return m;
    friend matrix operator+(matrix a, matrix b) { EACH_COLUMN(a[c] + b[c]) }
    friend matrix operator-(matrix a, matrix b) { EACH_COLUMN(a[c] - b[c]) }
    template<typename S, WHERE(lanes_of<T, S> == 1)> friend matrix operator*(matrix a, S s) { EACH_COLUMN(a[c] * T(s)) }
    template<typename S, WHERE(lanes_of<T, S> == 1)> friend matrix operator*(S s, matrix a) { return a * s; }
    friend Column operator*(matrix m, vec<T, C> v) {
        Column sum = m[0] * v[0];
        for (int c = 1; c < C; c++) sum += m[c] * v[c];
        return sum;
    }
    friend vec<T, C> operator*(Column v, matrix m) { return transpose(m) * v; }
    template<int K> friend matrix<T, K, R> operator*(matrix a, matrix<T, K, C> b) {
        matrix<T, K, R> product;
        for (int k = 0; k < K; k++) product[k] = a * b[k];
        return product;
    }
    template<typename U> void operator*=(U other) { *this = *this * other; }
    void operator+=(matrix other) { *this = *this + other; }
    void operator-=(matrix other) { *this = *this - other; }
};

template<typename T, size_t N> struct array {
    T elements[N];
    T& operator[](size_t i) { return elements[i]; }
    const T& operator[](size_t i) const { return elements[i]; }
    size_t size() const { return N; }
};

template<typename To, typename From> To as_type(From from) {
    static_assert(sizeof(To) == sizeof(From), "as_type keeps the size");
    To to;
    for (size_t i = 0; i < sizeof(To); i++) ((char*)&to)[i] = ((char*)&from)[i];
    return to;
}

#define VECTOR(T, N) typedef vec<T, N> T##N; typedef packed_vec<T, N> packed_##T##N; \
    static_assert(sizeof(T##N) == sizeof(T) * (N == 3 ? 4 : N) && alignof(T##N) == sizeof(T##N), ""); \
    static_assert(sizeof(packed_##T##N) == sizeof(T) * N && alignof(packed_##T##N) == sizeof(T), "");
#define VECTORS(T) VECTOR(T, 2) VECTOR(T, 3) VECTOR(T, 4)
VECTORS(bool) VECTORS(char) VECTORS(uchar) VECTORS(short) VECTORS(ushort) VECTORS(int) VECTORS(uint)
VECTORS(long) VECTORS(ulong) VECTORS(half) VECTORS(float)

#define MATRIX(T, C) typedef matrix<T, C, 2> T##C##x2; typedef matrix<T, C, 3> T##C##x3; typedef matrix<T, C, 4> T##C##x4;
MATRIX(half, 2) MATRIX(half, 3) MATRIX(half, 4) MATRIX(float, 2) MATRIX(float, 3) MATRIX(float, 4)

} // namespace metal
