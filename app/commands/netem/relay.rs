//! `backswing-netem relay`: a link between a game's clients and its server.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::time::Duration;

use backswing_netem::{Counts, Link, Relay, RelayOptions, RelayStats};
use backswing_shared::parse_duration;
use clap::Args;
use tokio::time::{Instant, MissedTickBehavior};

use crate::options::{DEFAULT_SEED, parse_socket_address};
use crate::process::stop::Stop;
use crate::process::terminal::{self, WrongCall, block_on, note, print};

const PROGRESS_PERIOD: Duration = Duration::from_secs(1);

#[derive(Args)]
pub(super) struct RelayArgs {
    /// Where clients connect instead of the server; port 0 picks a free port
    #[arg(long, value_name = "ADDR", value_parser = parse_socket_address)]
    listen: SocketAddr,
    /// Where the game's server listens
    #[arg(long, value_name = "ADDR", value_parser = parse_socket_address)]
    to: SocketAddr,
    /// The link that each client gets
    #[arg(long)]
    link: Link,
    /// Decides every client's luck
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
    /// Stop after this long, such as 90s, instead of at Ctrl-C
    #[arg(long, value_name = "T", value_parser = parse_duration)]
    duration: Option<Duration>,
    /// Refuse clients beyond this many at once
    #[arg(long, value_name = "N", default_value_t = 256)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    max_clients: u16,
}

pub(super) fn run(args: &RelayArgs) -> anyhow::Result<()> {
    terminal::start_logging(tracing::Level::INFO);
    let stop = Stop::on_signals()?;
    let options = RelayOptions::new(args.listen, args.to, args.link.clone())
        .seed(args.seed)
        .max_clients(args.max_clients.into());
    let relay = Relay::start(options).map_err(|error| {
        let message = format!("can't relay from {}: {error}", args.listen);
        if error.kind() == ErrorKind::InvalidInput {
            WrongCall(message).into()
        } else {
            anyhow::anyhow!(message)
        }
    })?;
    block_on(async {
        tokio::select! {
            watched = watch(&relay, args) => watched,
            () = stop.wait(args.duration) => Ok(()),
        }
    })?;
    print(&traffic_table(&relay.stats()))
}

/// Announces the relay, and then reports on each second in which something happened.
async fn watch(relay: &Relay, args: &RelayArgs) -> anyhow::Result<()> {
    print(&format!("listening on {}", relay.local_addr()))?;
    note(&format!(
        "Relaying to {} over {}, with seed {}. Ctrl-C stops.",
        args.to, args.link, args.seed
    ));
    let start = Instant::now();
    let mut ticks = tokio::time::interval_at(start + PROGRESS_PERIOD, PROGRESS_PERIOD);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
    let mut before = RelayStats::default();
    loop {
        ticks.tick().await;
        let now = relay.stats();
        if now != before {
            note(&format!(
                "{:5} s  {}",
                start.elapsed().as_secs(),
                progress(&before, &now)
            ));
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
        line += &format!(
            " | no room for new clients: {} refused",
            now.refused - before.refused
        );
    }
    if now.server_unreachable > before.server_unreachable {
        line += " | nothing listens at --to; is the server running?";
    }
    line
}

fn traffic_table(stats: &RelayStats) -> String {
    let row = |name: &str, up: Counts, down: Counts| {
        let packets = [up.offered, up.dropped, down.offered, down.dropped]
            .map(|tally| format!("{:11}", tally.packets));
        format!("\n{name:28}{}", packets.concat())
    };
    let mut table = format!(
        "\n{:28}    up sent    up lost  down sent  down lost",
        "client"
    );
    for client in &stats.clients {
        table += &row(
            &format!("{} {}", client.number, client.address),
            client.up,
            client.down,
        );
    }
    table + &row("all", stats.up, stats.down)
}
