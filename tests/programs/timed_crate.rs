// Calls a method 30 times. It panics in every third call.
mod ledger {
    pub struct Book(pub u64);

    impl Book {
        #[inline(never)]
        pub fn post(&self, amount: u64) -> u64 {
            assert!(amount % 3 != 0);
            unsafe { std::ptr::read_volatile(&self.0) + amount }
        }
    }
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let book = ledger::Book(std::env::args().count() as u64);
    let sum: u64 = (0..30)
        .filter_map(|amount| std::panic::catch_unwind(|| book.post(amount)).ok())
        .sum();
    println!("{}", sum);
}
