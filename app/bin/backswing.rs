//! Runs whole matches, and looks into them.

fn main() -> std::process::ExitCode {
    backswing::cli::main()
}
