//! The benchmarks behind `docs/performance.md`. Each prints Markdown tables.

mod bare;
mod browser;
mod costs;
mod crowd;
mod fleet;
mod freshness;
mod lab;
mod matches;
mod models;
mod narrow;
mod narrow_match;
mod plot;
mod process;
mod replay;
mod scale;
mod side_by_side;

/// The tests' own way of steering a browser.
#[path = "../suite"]
#[allow(dead_code, reason = "the tests use the rest")]
mod suite {
    pub mod browser;
    mod marionette;
    pub mod process;
}

use std::fmt::Display;
use std::io::Write;

use clap::{Parser, Subcommand};
use comfy_table::presets::ASCII_MARKDOWN;
use comfy_table::{CellAlignment, Table};

/// Measures Backswing. With no command, it runs those that need no arguments and no sockets.
#[derive(Parser)]
#[command(bin_name = "cargo bench --bench performance --")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Cargo passes this.
    #[arg(long, global = true, hide = true)]
    bench: bool,
}

#[derive(Subcommand)]
enum Command {
    /// The buffer and its errors under each tuning
    Freshness(freshness::Links),
    /// Our rules beside models of other engines' rules
    Rules(plot::Flags),
    /// Bytes each way
    Bytes,
    /// Bytes down in large worlds
    Worlds,
    /// Rate control on narrow, changing and shared links, beside the best fixed rates
    Narrow(narrow::Flags),
    /// How much faster than real time the simulation runs
    Sim,
    /// The host's CPU time and memory on real sockets, beside bare quinn and lightyear
    SideBySide(Box<side_by_side::Flags>),
    /// How a tick's cost grows with guests and creatures, on real sockets
    Scale(scale::Flags),
    /// The CPU time and memory of each of many small matches on one machine
    Fleet(fleet::Flags),
    /// play.html in a real browser, beside a native guest; build it first with .ci/web
    Browser(browser::Flags),
    /// How soon lab.html answers a change of setting; build it first with .ci/web
    Lab(lab::Flags),
    #[command(hide = true, subcommand)]
    Bare(bare::Role),
}

fn main() -> anyhow::Result<()> {
    let cli = Cli::parse();
    match cli.command {
        Some(Command::Freshness(links)) => freshness::run(&links),
        Some(Command::Rules(flags)) => plot::run(&flags),
        Some(Command::Bytes) => costs::bytes(),
        Some(Command::Worlds) => costs::large_worlds(),
        Some(Command::Narrow(flags)) => narrow::run(&flags),
        Some(Command::Sim) => costs::sim_speed(),
        Some(Command::SideBySide(flags)) => side_by_side::run(&flags),
        Some(Command::Scale(flags)) => scale::run(&flags),
        Some(Command::Fleet(flags)) => fleet::run(&flags),
        Some(Command::Browser(flags)) => browser::run(&flags),
        Some(Command::Lab(flags)) => lab::run(&flags),
        Some(Command::Bare(role)) => bare::run(role),
        // `cargo test --all-targets` starts this too.
        None if !cli.bench => Ok(()),
        None => {
            freshness::run(&freshness::Links::default())?;
            costs::bytes()?;
            costs::large_worlds()?;
            costs::sim_speed()
        }
    }
}

/// The first column holds words, and the rest numbers.
fn print_table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    let mut table = Table::new();
    table
        .load_style(ASCII_MARKDOWN)
        .set_header(header)
        .add_rows(rows);
    for column in table.column_iter_mut().skip(1) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    print(table);
}

/// One paragraph. Unlike `println!`, it survives a reader that has gone.
fn print(text: impl Display) {
    writeln!(std::io::stdout(), "{text}\n").ok();
}
