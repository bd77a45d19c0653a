//! The `intentgate` command.

/// A request makes dozens of small allocations, and the system's allocator spends more on them than the rules take.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    intentgate::run()
}
