//! `backswing-netem`: puts a bad link in front of any UDP game, or describes one.

use std::io::{self, ErrorKind, Write};
use std::net::{SocketAddr, ToSocketAddrs};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use backswing_netem::{Counts, Description, Link, Luck, Relay, RelayConfig, RelayStats, describe};
use backswing_shared::parse_duration;
use clap::{Args, CommandFactory, Parser, Subcommand};
use tokio::time::{Instant, MissedTickBehavior};
use tracing_subscriber::EnvFilter;

const PROGRESS_PERIOD: Duration = Duration::from_secs(1);

/// The exit status that clap also uses.
const WRONG_CALL: u8 = 2;

const LINKS_AND_EXAMPLES: &str = "\
A link is a preset, settings, or a preset and then settings, separated by commas.
  Presets:   none clean jittery lossy stalls everything far
  Settings:  delay=40ms jitter=30ms reorder=off loss=3% burst=150ms duplicate=1%
             stall=200ms/4s outage=2s@10s rate=256kbit queue=64kB
             trace=FILE interval=1s  (CSV, saved ping output or mahimahi)
Figures are one-way. Put up. or down. in front of a setting to pick a direction.

Examples:
  backswing-netem relay --listen 127.0.0.1:7001 --to 127.0.0.1:7000 --link stalls
  backswing-netem describe far,up.loss=10%
  backswing-netem describe trace=ping.txt --json";

/// Seeded bad network links for any UDP game.
#[derive(Parser)]
#[command(name = "backswing-netem", version, after_help = LINKS_AND_EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Put a link between a game's clients and its server
    #[command(after_help = LINKS_AND_EXAMPLES)]
    Relay(RelayArgs),
    /// Print the delay and loss that a link gives
    #[command(after_help = LINKS_AND_EXAMPLES)]
    Describe(DescribeArgs),
}

#[derive(Args)]
struct RelayArgs {
    /// Where clients connect instead of the server; port 0 picks a free port
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    listen: SocketAddr,
    /// Where the game's server listens
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    to: SocketAddr,
    /// The link that each client gets
    #[arg(long)]
    link: Link,
    /// Decides every client's luck
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Stop after this long, such as 90s, instead of at Ctrl-C
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    duration: Option<Duration>,
    /// Refuse clients beyond this many at once
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = clap::value_parser!(u16).range(1..))]
    max_clients: u16,
}

#[derive(Args)]
struct DescribeArgs {
    /// The link to probe
    link: Link,
    /// Print one JSON object instead of a table
    #[arg(long)]
    json: bool,
    /// Probe with the luck that a relay with this seed gives its first client
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

/// Runs the executable.
pub fn main() -> ExitCode {
    let outcome = match parse_arguments().command {
        Command::Relay(args) => relay(args),
        Command::Describe(args) => describe_link(&args),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    note(&format!("error: {error:#}"));
    match error.downcast_ref::<io::Error>() {
        Some(error) if error.kind() == ErrorKind::InvalidInput => ExitCode::from(WRONG_CALL),
        _ => ExitCode::FAILURE,
    }
}

fn parse_arguments() -> Cli {
    // clap echoes a bad value as it is, and the terminal would obey it.
    if let Some(argument) = std::env::args_os().find(|arg| arg.to_string_lossy().contains(char::is_control)) {
        let cause = format!("the argument {argument:?} holds a control character");
        Cli::command().error(clap::error::ErrorKind::InvalidValue, cause).exit();
    }
    Cli::parse()
}

/// Of a name's addresses, an IPv4 one is the likeliest to have a game behind it.
fn parse_address(text: &str) -> Result<SocketAddr, String> {
    let addresses = text
        .to_socket_addrs()
        .map_err(|error| format!("{error}; expected HOST:PORT, such as 127.0.0.1:7000"))?;
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "the name has no address".into())
}

fn describe_link(args: &DescribeArgs) -> anyhow::Result<()> {
    let description = describe(&args.link, Luck::new(args.seed, 1));
    print(&if args.json { serde_json::to_string(&description)? } else { description_table(&description) })
}

fn description_table(description: &Description) -> String {
    let mut table =
        format!("{}\n\none way    p50 ms   p95 ms   p99 ms   max ms     loss   probed for", description.link);
    for (name, figures) in [("up", description.up), ("down", description.down)] {
        let delays = match figures.delay_ms {
            Some(delay) => {
                [delay.p50, delay.p95, delay.p99, delay.max].map(|ms| format!("{ms:9.1}")).concat()
            }
            None => format!("{:>36}", "nothing arrives"),
        };
        let (loss, seconds) = (figures.loss * 100.0, figures.probed_ms as f64 / 1e3);
        table += &format!("\n{name:8}{delays}{loss:7.1} %{seconds:11.1} s");
    }
    table
}

fn relay(args: RelayArgs) -> anyhow::Result<()> {
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("info"));
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(io::stderr)
        .with_target(false)
        .without_time()
        .log_internal_errors(false)
        .init();
    let mut config = RelayConfig::new(args.listen, args.to, args.link.clone());
    config.seed = args.seed;
    config.max_clients = args.max_clients.into();
    let relay = Relay::start(config).with_context(|| format!("can't relay from {}", args.listen))?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        tokio::select! {
            // Ctrl-C is caught from before the address is announced.
            biased;
            caught = tokio::signal::ctrl_c() => caught.context("can't listen for Ctrl-C"),
            watched = watch(&relay, &args) => watched,
            () = tokio::time::sleep(args.duration.unwrap_or(Duration::MAX)) => Ok(()),
        }
    })?;
    print(&traffic_table(&relay.stats()))
}

/// Announces the relay, and then reports on each second in which something happened.
async fn watch(relay: &Relay, args: &RelayArgs) -> anyhow::Result<()> {
    print(&format!("listening on {}", relay.local_addr()))?;
    note(&format!("Relaying to {} over {}, with seed {}. Ctrl-C stops.", args.to, args.link, args.seed));
    let start = Instant::now();
    let mut ticks = tokio::time::interval_at(start + PROGRESS_PERIOD, PROGRESS_PERIOD);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
    let mut before = RelayStats::default();
    loop {
        ticks.tick().await;
        let now = relay.stats();
        if now != before {
            note(&format!("{:5} s  {}", start.elapsed().as_secs(), progress(&before, &now)));
        }
        before = now;
    }
}

fn progress(before: &RelayStats, now: &RelayStats) -> String {
    let way = |before: Counts, now: Counts| {
        format!(
            "{} sent, {} lost, {:.1} kB",
            now.offered.packets - before.offered.packets,
            now.dropped.packets - before.dropped.packets,
            (now.offered.bytes - before.offered.bytes) as f64 / 1e3,
        )
    };
    let mut line = format!(
        "clients: {} | up: {} | down: {}",
        now.clients.len(),
        way(before.up, now.up),
        way(before.down, now.down)
    );
    if now.refused > before.refused {
        line += &format!(" | no room for new clients: {} refused", now.refused - before.refused);
    }
    if now.server_unreachable > before.server_unreachable {
        line += " | nothing listens at --to; is the server running?";
    }
    line
}

fn traffic_table(stats: &RelayStats) -> String {
    let row = |name: &str, up: Counts, down: Counts| {
        let packets =
            [up.offered, up.dropped, down.offered, down.dropped].map(|tally| format!("{:11}", tally.packets));
        format!("\n{name:28}{}", packets.concat())
    };
    let mut table = format!("\n{:28}    up sent    up lost  down sent  down lost", "client");
    for client in &stats.clients {
        table += &row(&format!("{} {}", client.number, client.address), client.up, client.down);
    }
    table + &row("all", stats.up, stats.down)
}

/// Prints a result. A reader that has gone, like `head`, has had what it wanted.
fn print(text: &str) -> anyhow::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("can't write to standard output"),
    }
}

/// Unlike `eprintln!`, survives a closed standard error.
fn note(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}
