// A trait's method, a function that is inlined into it, and a module with the name of a compiler's suffix.
trait Work {
    fn go(&self) -> u64;
}

struct Job<T>(T);

mod cold {
    #[inline(always)]
    pub fn spin(rounds: u64) {
        unsafe { std::arch::asm!("2: dec {0}", "jnz 2b", inout(reg) rounds => _) }
    }

    #[inline(never)]
    pub fn run(work: &dyn super::Work) -> u64 {
        work.go() + 1
    }
}

impl<T: Copy + Into<u64>> Work for Job<T> {
    #[inline(never)]
    fn go(&self) -> u64 {
        cold::spin(self.0.into());
        1
    }
}

fn main() {
    println!("{}", cold::run(&Job(200_000_000u32)));
}
