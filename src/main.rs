/// Events are made on one thread and dropped on another. In glibc's allocator the threads would
/// wait for each other.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    emberlog::main()
}
