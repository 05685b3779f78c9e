//! How every executable meets its terminal: arguments in; results, logs and an exit status out.

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Context;
use backswing_shared::internal::text::plain_text;
use clap::Parser;
use tracing_subscriber::EnvFilter;

use crate::process::log_queue::{self, LogQueue};

/// A mistake in the arguments that shows only once they are used. It exits with 2, as clap's do.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct WrongCall(pub String);

/// Reads the arguments, runs `command`, and reports how it went.
pub(crate) fn run<Cli: Parser>(command: impl FnOnce(Cli) -> anyhow::Result<()>) -> ExitCode {
    // clap echoes a bad value as it is, and the terminal would obey it.
    let is_unsafe = |text: &str| plain_text(text.trim_ascii_end()) != text.trim_ascii_end();
    if let Some(argument) =
        std::env::args_os().find(|argument| is_unsafe(&argument.to_string_lossy()))
    {
        let cause = format!("the argument {argument:?} holds a control character");
        Cli::command()
            .error(clap::error::ErrorKind::InvalidValue, cause)
            .exit();
    }
    let outcome = command(Cli::parse());
    log_queue::drain();
    let Err(error) = outcome else {
        return ExitCode::SUCCESS;
    };
    note(&format!("error: {}", plain_text(&format!("{error:#}"))));
    if error.is::<WrongCall>() {
        ExitCode::from(2)
    } else {
        ExitCode::FAILURE
    }
}

/// Sends logs at `level` and above to standard error. `RUST_LOG` overrides the level.
pub(crate) fn start_logging(level: tracing::Level) {
    // quinn warns of each packet that it can't send, without end if the network has dropped.
    // winit warns of quirks in the display that a player can do nothing about.
    let usual = || {
        EnvFilter::new(format!(
            "{level},backswing_guest::way=info,quinn=off,quinn_proto=off,quinn_udp=off,winit=error"
        ))
    };
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_from_default_env().unwrap_or_else(|_| usual()))
        .with_writer(|| LogQueue)
        .with_target(false)
        .without_time()
        .log_internal_errors(false)
        .init();
}

/// Runs async work to its end on this thread.
pub(crate) fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let result = tokio::task::LocalSet::new().block_on(&runtime, work);
    // A name lookup that hangs must not keep the process alive.
    runtime.shutdown_background();
    result
}

/// Prints a result. A reader that has gone, like `head`, has had what it wanted.
pub(crate) fn print(text: &str) -> anyhow::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("can't write to standard output"),
    }
}

/// Unlike `eprintln!`, survives a closed standard error.
pub(crate) fn note(text: &str) {
    writeln!(io::stderr(), "{text}").ok();
}
