// A function for each part of MSVC's mangling.
#define USED __attribute__((used))

struct Point {
    int x;
    int get(int) const;
};
union Word {
};
enum class Colour {
    red
};
int counter;

namespace outer::inner
{
struct Left {
    virtual ~Left()
    {
    }
    virtual void draw()
    {
    }
};
struct Right {
    virtual void move(long)
    {
    }
};
struct Both : Left, Right {
    Both()
    {
    }
    template <typename T> Both(T, T *)
    {
    }
    void move(long) override
    {
    }
    USED static void make(Both *, Both &, const Both *, Both *)
    {
    }
    USED operator const char *() const
    {
        return nullptr;
    }
    USED Both &operator=(Both &&) &
    {
        return *this;
    }
    USED int operator()(int, ...) const volatile &&
    {
        return 0;
    }
    USED bool operator<(const Both &) const
    {
        return false;
    }
    USED int operator[](unsigned long long)
    {
        return 0;
    }
    USED void operator|=(Colour)
    {
    }
    USED static void operator delete[](void *)
    {
    }

  private:
    USED void hidden(Word, wchar_t, char16_t, char32_t, signed char, long double)
    {
    }
};
struct Shared : virtual Right {
    Shared()
    {
    }
    void move(long) override
    {
    }
};
} // namespace outer::inner
using namespace outer::inner;

template <typename... Items> struct Tuple {
    USED static void touch(Items...)
    {
    }
};
template <long long Number, bool Flag> struct Constant {
};
template <int *Address, int (Point::*Method)(int) const, int Point::*Member> struct Bound {
};
template <template <typename...> class Holder> struct Wrapper {
};
template <typename T> struct Box {
};
template <typename T> USED T convert(Box<T>, Box<Box<T>> *)
{
    return T();
}

void pointers(const char *const *, int (*)[3][4], int (&)[2], void *volatile, decltype(nullptr))
{
}
void callbacks(int (*)(int, char), void (*(*)(Point))(Point), int (Point::*)(int) const,
               int Point::*, void (*)() noexcept)
{
}
void constants(Constant<0, false>, Constant<-5, true>, Constant<1234567890123, true>)
{
}
void bound(Bound<&counter, &Point::get, &Point::x>, Wrapper<Tuple>)
{
}
void boxes(Box<int(char)>, Box<const int>, Box<int[3]>, Box<Point &&>, Box<Tuple<>>)
{
}
const Point __stdcall result(unsigned short, float, double)
{
    return {};
}
void __fastcall quick(unsigned char, short, long long)
{
}
unsigned long long operator""_kib(unsigned long long size)
{
    return size;
}

namespace
{
struct Secret {
};
USED void keep(Secret, Box<Secret>)
{
}
} // namespace

int start();
int started = start();
Both whole;
Shared shared;

void instantiate()
{
    Tuple<>::touch();
    Tuple<int, Point, Box<Point>>::touch(0, {}, {});
    convert<Colour>({}, nullptr);
    Both made(1, &counter);
    volatile auto method = &Right::move;
    (void)method;
}
