//! Rate control, on links that are narrow, that change, or that are shared.

use backswing_bots::Pattern;
use backswing_netem::Link;
use backswing_shared::Tuning;

use crate::narrow_match::{NarrowMatch, SETTLED_MS};
use crate::{print, print_table};

const TUNINGS: [Tuning; 2] = [Tuning::Classic, Tuning::Sharp];
const QUEUES: [&str; 3] = ["8kB", "64kB", "1MB"];

/// Creatures, and the link's rate in kbit/s.
const NARROW: [(u32, u32); 7] = [
    (256, 64),
    (256, 96),
    (256, 128),
    (1000, 256),
    (1000, 448),
    (3000, 1000),
    (3000, 2000),
];

/// The rates that a developer might fix. Those that divide 60 are even, and so the likeliest to win.
const FIXED_RATES: [u32; 17] = [
    5, 6, 8, 10, 11, 12, 13, 14, 15, 17, 20, 22, 24, 27, 30, 40, 60,
];

#[derive(clap::Args)]
pub struct Flags {
    /// Only the worlds of up to this many creatures. The largest take minutes
    #[arg(long, default_value_t = 3000)]
    creatures: u32,
    /// More links that shouldn't slow it, such as trace=FILE
    links: Vec<String>,
}

pub fn run(flags: &Flags) -> anyhow::Result<()> {
    beside_fixed_rates(flags.creatures)?;
    fall_and_return()?;
    shared_line()?;
    thin_uplink()?;
    wide_links(&flags.links)
}

fn beside_fixed_rates(most_creatures: u32) -> anyhow::Result<()> {
    let mut rows = Vec::new();
    for (creatures, kbit) in NARROW {
        if creatures > most_creatures {
            continue;
        }
        for tuning in TUNINGS {
            let on = |queue| {
                let link = format!("delay=30ms,down.rate={kbit}kbit,queue={queue}");
                NarrowMatch::new(&format!("swarm:{creatures}"), tuning, &link)
            };
            let (mut ages, mut frozen, mut rate) = (Vec::new(), 0.0, 0.0);
            for queue in QUEUES {
                let outcome = on(queue)?.play_alone()?;
                ages.push(outcome.view_age_ms());
                frozen = outcome.frozen_percent().max(frozen);
                rate = outcome.snapshot_rate(SETTLED_MS, 60_000.0);
            }
            let (best_rate, best_age) = best_fixed_rate(&on("64kB")?, rate)?;
            let worst = ages.iter().copied().fold(0.0, f64::max);
            rows.push([
                format!("`swarm:{creatures}`, {kbit} kbit/s, `{tuning}`"),
                format!("{rate:.0}"),
                format!("{frozen:.1} %"),
                format!("{:.0} / {:.0} / {:.0} ms", ages[0], ages[1], ages[2]),
                format!("{best_age:.0} ms at {best_rate}"),
                format!("{:+.0} %", (worst / best_age - 1.0) * 100.0),
            ]);
        }
    }
    let header = [
        "Case",
        "Snapshots a second",
        "Frozen",
        "View age: 8 kB / 64 kB / 1 MB",
        "Best fixed rate",
        "Worst against it",
    ];
    print_table(header, rows);
    Ok(())
}

/// Of the fixed rates near the one that rate control found, that with the freshest view.
fn best_fixed_rate(adaptive: &NarrowMatch, found: f64) -> anyhow::Result<(u32, f64)> {
    let mut best = (0, f64::INFINITY);
    for rate in FIXED_RATES {
        let is_near = (f64::min(0.7 * found, 30.0)..1.6 * found).contains(&f64::from(rate));
        if !is_near || rate > adaptive.tuning.snapshot_rate() {
            continue;
        }
        let fixed = NarrowMatch {
            fixed_rate: Some(rate),
            ..adaptive.clone()
        };
        let outcome = fixed.play_alone()?;
        if outcome.frozen_percent() >= 1.0 {
            // It overflows, and so would any higher one.
            break;
        }
        if outcome.view_age_ms() < best.1 {
            best = (rate, outcome.view_age_ms());
        }
    }
    Ok(best)
}

fn fall_and_return() -> anyhow::Result<()> {
    let mut rows = Vec::new();
    for tuning in TUNINGS {
        let (mut frozen, mut extrapolated, mut back) = (0.0, 0.0, 0.0);
        // The time to return depends on when the last probe was.
        for until_ms in (30_000..34_000).step_by(800) {
            let link = format!("delay=30ms,down.rate=256kbit,down.rate=64kbit@10s..{until_ms}ms");
            let outcome = NarrowMatch::new("swarm:256", tuning, &link)?.play_alone()?;
            let until = f64::from(until_ms);
            frozen = f64::max(frozen, outcome.last_ms(10_000.0, until, |it| it.is_frozen));
            extrapolated = f64::max(extrapolated, outcome.most_extrapolated_ms(12_000.0, until));
            let full_rate = f64::from(tuning.snapshot_rate());
            let mut at = until;
            while at < 59_000.0 && outcome.snapshot_rate(at, at + 1000.0) < full_rate - 1.0 {
                at += 100.0;
            }
            back = f64::max(back, at - until);
        }
        rows.push([
            format!("`{tuning}`"),
            format!("{:.1} s", frozen / 1e3 - 10.0),
            format!("{extrapolated:.0} ms"),
            format!("{:.1} s", back / 1e3),
        ]);
    }
    print("`swarm:256` as the link falls from 256 to 64 kbit/s for 20 s; the worst of five");
    let header = [
        "Tuning",
        "Last frozen frame",
        "Furthest extrapolation after 2 s",
        "At full rate again",
    ];
    print_table(header, rows);
    Ok(())
}

fn shared_line() -> anyhow::Result<()> {
    let mut rows = Vec::new();
    for tuning in TUNINGS {
        let shared = NarrowMatch {
            guests: 8,
            host_link: Some("down.rate=400kbit".parse()?),
            ..NarrowMatch::new("swarm:256", tuning, "clean")?
        };
        let (mut frozen, mut age, mut least, mut most) = (0.0, 0.0, f64::INFINITY, 0.0);
        for outcome in shared.play()? {
            let bytes = outcome.run.summary.guest.down_bytes_per_s;
            frozen = outcome.frozen_percent().max(frozen);
            age = outcome.view_age_ms().max(age);
            (least, most) = (bytes.min(least), bytes.max(most));
        }
        rows.push([
            format!("`{tuning}`"),
            format!("{frozen:.1} %"),
            format!("{age:.0} ms"),
            format!("{least} to {most}"),
        ]);
    }
    print("Eight guests on `swarm:256` behind one line of 400 kbit/s");
    print_table(
        ["Tuning", "Most frozen", "Oldest view", "B/s for each"],
        rows,
    );
    Ok(())
}

fn thin_uplink() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let spike = folder.path().join("spike.csv");
    std::fs::write(
        &spike,
        "time_ms,delay_ms\n0,30\n10000,1000\n10100,30\n3600000,30\n",
    )?;
    let with_spike = format!("up.trace={},down.delay=30ms", spike.display());
    let mut rows = Vec::new();
    for (name, link) in [
        ("`far`", "far"),
        ("30 ms, and one spike of 1 s", &with_spike),
    ] {
        let mut row = [name.to_owned(), String::new(), String::new()];
        for (cell, tuning) in row[1..].iter_mut().zip(TUNINGS) {
            let edge = NarrowMatch {
                pattern: Pattern::Edge,
                ..NarrowMatch::new("swarm:8", tuning, &format!("{link},up.rate=64kbit"))?
            };
            let [p50, p99] = edge.play_alone()?.input_delay_ms(SETTLED_MS);
            *cell = format!("{p50:.0} / {p99:.0} ms");
        }
        rows.push(row);
    }
    print("Input delay, p50 / p99, with 64 kbit/s up");
    print_table(["Link", "`classic`", "`sharp`"], rows);
    Ok(())
}

fn wide_links(more: &[String]) -> anyhow::Result<()> {
    let presets = Link::PRESETS.iter().copied().chain(["clean,loss=20%"]);
    let mut rows = Vec::new();
    for link in presets.chain(more.iter().map(String::as_str)) {
        let mut row = [format!("`{link}`"), String::new(), String::new()];
        for (cell, tuning) in row[1..].iter_mut().zip(TUNINGS) {
            let rates = NarrowMatch::new("swarm:256", tuning, link)?
                .play_alone()?
                .rates;
            let changes = rates.iter().filter(|(at_ms, _)| *at_ms >= SETTLED_MS);
            *cell = changes.count().to_string();
        }
        rows.push(row);
    }
    print("Changes of the snapshot rate on `swarm:256`, where there should be none");
    print_table(["Link", "`classic`", "`sharp`"], rows);
    Ok(())
}
