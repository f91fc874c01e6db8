// Rust's default allocator, in its three ways.
static mut KEPT: *const u8 = std::ptr::null();

fn seen(bytes: &[u8]) {
    unsafe { std::ptr::write_volatile(std::ptr::addr_of_mut!(KEPT), bytes.as_ptr()) }
}

#[inline(never)]
fn by_boxes() {
    for _ in 0..100 {
        seen(&Box::leak(Box::new([1u8; 48]))[..]);
    }
}

#[inline(never)]
fn by_zeroes() {
    seen(&vec![0u8; 100000]);
}

fn main() {
    by_boxes();
    by_zeroes();
}
