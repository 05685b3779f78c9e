//! Joins a match with bots.

fn main() -> std::process::ExitCode {
    backswing::bots_tool::main()
}
