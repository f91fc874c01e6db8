// Rust promises no calling convention.
pub struct Config {
    pub level: u8,
    pub size: u64,
}

#[inline(never)]
#[no_mangle]
pub fn lookup(count: i32, key: &str, config: &Config, share: f64) -> u64 {
    println!("{} {} {} {}", count, key, config.level, share);
    config.size + 1
}

fn main() {
    lookup(-3, "hello", &Config { level: 2, size: 4096 }, 0.5);
}
