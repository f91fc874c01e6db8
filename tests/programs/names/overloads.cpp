namespace shapes {

static volatile long work;

__attribute__((noinline)) void scale(int factor) { work = factor; }
__attribute__((noinline)) void scale(double factor) { work = static_cast<long>(factor); }

template <typename Side> struct Square {
    Side side;
    Side area() const { return side * side; }
};

} // namespace shapes

int main() {
    shapes::scale(1);
    shapes::scale(2.0);
    shapes::scale(3.0);
    return shapes::Square<int>{0}.area();
}
