//! Hosts a match.

fn main() -> std::process::ExitCode {
    backswing::host_tool::main()
}
