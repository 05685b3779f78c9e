//! `backswing compare`: one seeded fight under several settings, on the same links.

mod answer;
pub mod chart;
mod figures;
mod json;
mod matches;
mod page;
mod plan;
mod table;
mod timeline;

use std::path::PathBuf;
use std::time::Duration;

use backswing_bots::Pattern;
use backswing_netem::Link;
use backswing_shared::parse_duration;
use clap::{Args, value_parser};

use self::matches::Comparison;
use self::plan::{Choices, OptionFlags, Plan, Variation};
use crate::options::HostLinkFlag;
use crate::process::result_file::ResultFile;
use crate::process::terminal::{note, print};

/// How every page begins.
const PAGE_MARK: &str =
    "<!DOCTYPE html>\n<!-- Written by backswing compare, which may replace it. -->\n";

pub(crate) const EXAMPLES: &str = "\
Examples:
  backswing compare --html buffers.html
  backswing compare --vary inputs=dual,reliable,unacked --link delay=50ms,loss=8%
  backswing compare --vary max-rewind=auto,150ms --link clean --link far
  backswing compare --setting tuning=sharp,snapshot-rate=30 --setting tuning=classic";

#[derive(Args)]
pub(crate) struct CompareArgs {
    /// A host or guest option, and the values to try; repeat it for every combination
    /// [default: playout=adaptive,fixed:100ms]
    #[arg(long, value_name = "OPTION=A,B...")]
    vary: Vec<Variation>,
    /// One setting to try, made of any host and guest options; may be repeated
    #[arg(long = "setting", value_name = "OPTION=A,OPTION=B...")]
    settings: Vec<Choices>,
    /// A link to put one bot on; may be repeated
    #[arg(long = "link", value_name = "LINK")]
    #[arg(default_values = ["clean", "jittery", "lossy", "stalls", "everything"])]
    links: Vec<Link>,
    #[command(flatten)]
    shared: HostLinkFlag,
    /// What every bot plays: a built-in pattern or a script file
    #[arg(long, value_name = "PATTERN", default_value = "fighter")]
    bot: Pattern,
    /// How many seeds to play, counting up from --seed
    #[arg(long, value_name = "N", default_value_t = 5)]
    #[arg(value_parser = value_parser!(u16).range(1..=1000))]
    seeds: u16,
    /// The length of each match
    #[arg(long, value_name = "T", default_value = "40s", value_parser = parse_duration)]
    duration: Duration,
    /// Print every figure of every seed as JSON, instead of the table
    #[arg(long)]
    json: bool,
    /// Also write a page with charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    common: OptionFlags,
}

pub(crate) fn run(flags: CompareArgs) -> anyhow::Result<()> {
    let plan = Plan::new(&flags)?;
    // Before the matches, so that nobody waits for a page that can't be written.
    let page_file = flags
        .html
        .map(|path| ResultFile::marked(path, PAGE_MARK))
        .transpose()?;
    let comparison = Comparison::play(plan)?;
    print(&if flags.json {
        json::write(&comparison)?
    } else {
        table::explained(&comparison)
    })?;
    if let Some(file) = page_file {
        file.write(format!("{}\n", page::write(&comparison)).as_bytes())?;
        note(&format!("The charts are in {}", file.path().display()));
    }
    anyhow::ensure!(
        comparison.failed_joins.is_empty(),
        "{} of the {} links are left out, because their bots couldn't join every match",
        comparison.plan.bots.len() - comparison.links.len(),
        comparison.plan.bots.len()
    );
    Ok(())
}
