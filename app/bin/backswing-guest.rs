//! Joins a match in a window.

fn main() -> std::process::ExitCode {
    backswing::window::guest_tool::main()
}
