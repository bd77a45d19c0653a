//! The `intentgate` command.

fn main() -> std::process::ExitCode {
    intentgate::run()
}
