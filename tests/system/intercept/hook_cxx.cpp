// With -DPROGRAM, calls the functions that it otherwise defines.
namespace algebra
{
struct Solver {
    Solver();
    virtual ~Solver();
};
int solve(int size);
int solve(double *values);
} // namespace algebra

#ifdef PROGRAM
struct Derived : algebra::Solver {
};

int main()
{
    algebra::Solver whole;
    Derived part;
    for (int i = 0; i < 3; i++)
        algebra::solve(i);
    return algebra::solve(nullptr);
}
#else
algebra::Solver::Solver() = default;
algebra::Solver::~Solver() = default;

int algebra::solve(int size)
{
    return size;
}

int algebra::solve(double *values)
{
    return values != nullptr;
}
#endif
