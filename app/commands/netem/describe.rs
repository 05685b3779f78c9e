//! `backswing-netem describe`: what a link does to packets.

use backswing_netem::{
    Description, DirectionFigures, Link, Luck, Rate, Recording, RecordingFormat, describe,
};
use clap::Args;

use crate::options::DEFAULT_SEED;
use crate::process::terminal::print;

#[derive(Args)]
pub(super) struct DescribeArgs {
    /// The link to probe
    link: Link,
    /// Print one JSON object instead of a table
    #[arg(long)]
    json: bool,
    /// Probe with the luck that a relay with this seed gives its first client
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
}

pub(super) fn run(args: &DescribeArgs) -> anyhow::Result<()> {
    let description = describe(&args.link, Luck::new(args.seed, 1));
    print(&if args.json {
        serde_json::to_string(&description)?
    } else {
        description_table(&description)
    })
}

fn description_table(description: &Description) -> String {
    let mut table = format!(
        "{}\n\none way    p50 ms   p95 ms   p99 ms   max ms     loss   probed for",
        description.link
    );
    for (name, figures) in [("up", description.up), ("down", description.down)] {
        let delays = match figures.delay_ms {
            Some(delay) => [delay.p50, delay.p95, delay.p99, delay.max]
                .map(|ms| format!("{ms:9.1}"))
                .concat(),
            None => format!("{:>36}", "nothing arrives"),
        };
        let (loss, seconds) = (figures.loss * 100.0, figures.probed_ms as f64 / 1e3);
        table += &format!("\n{name:8}{delays}{loss:7.1} %{seconds:11.1} s");
    }
    let remarks = [
        rates_and_marks("up", &description.up_rates, description.up),
        rates_and_marks("down", &description.down_rates, description.down),
    ]
    .concat();
    if !remarks.is_empty() {
        table += &format!("\n\n{}", remarks.join("\n"));
    }
    for recording in &description.recordings {
        table += &format!("\n\n{}", what_was_read(recording));
    }
    table
}

fn rates_and_marks(direction: &str, rates: &[Rate], figures: DirectionFigures) -> Vec<String> {
    let mut lines = Vec::new();
    for rate in rates {
        let (kbit, seconds) = (rate.bits_per_second as f64 / 1e3, rate.from_ms / 1e3);
        lines.push(format!("{direction:8}{kbit} kbit/s from {seconds} s"));
    }
    if let Some(share) = figures.marked {
        let percent = share * 100.0;
        lines.push(format!(
            "{direction:8}ECN marks on {percent:.1} % of probes"
        ));
    }
    if let Some(wait) = figures.mark_after_ms {
        lines.push(format!(
            "{direction:8}ECN marks after {wait} ms in the queue"
        ));
    }
    lines
}

fn what_was_read(recording: &Recording) -> String {
    let Recording {
        file,
        samples,
        lost,
        comment_lines,
        ignored_lines,
        ..
    } = recording;
    let contents = match recording.format {
        RecordingFormat::Ping => format!("ping probes: {samples}, lost: {lost}"),
        RecordingFormat::Mahimahi => format!("mahimahi delivery opportunities: {samples}"),
        _ => format!("rows: {samples}, wholly lost: {lost}"),
    };
    let seconds = recording.length_ms as f64 / 1e3;
    let pace = if recording.timed {
        "by its own times"
    } else {
        "evenly spaced, since it has no times (see interval=)"
    };
    let mut text = format!("read from {file}\n  {contents}\n  length: {seconds:.1} s, {pace}");
    text += &format!("\n  lines ignored: {ignored_lines}, comments: {comment_lines}");
    for remark in &recording.notes {
        text += &format!("\n  {remark}");
    }
    text
}
