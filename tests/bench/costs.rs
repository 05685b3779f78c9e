//! What a match costs in bytes, and what simulating one costs in time.

use std::time::Duration;

use backswing_arena::{Arena, Scene};
use backswing_bots::{Bot, Pattern};
use backswing_netem::Link;
use backswing_sim::{Sim, SimGuest};
use cpu_time::ThreadTime;

use crate::matches::{CLASSIC, LOADS, Match, SHARP, field_bytes, mean};
use crate::print_table;

const BYTES_SECONDS: u64 = 20;
const SIM_LENGTH: Duration = Duration::from_secs(300);

pub fn bytes() -> anyhow::Result<()> {
    let mut rows = Vec::new();
    for (guests, creatures, name) in LOADS {
        let link = name.parse()?;
        let down_and_up = |setting| -> anyhow::Result<_> {
            let runs = Match {
                guests,
                creatures,
                ..Match::new(setting, &link, BYTES_SECONDS)
            }
            .summaries()?;
            let rates = [
                mean(&runs, |run| run.guest.down_bytes_per_s),
                mean(&runs, |run| run.guest.up_bytes_per_s),
            ];
            Ok(rates.map(|rate| format!("{rate:.0}")))
        };
        let ([down, up], [sharp_down, sharp_up]) = (down_and_up(CLASSIC)?, down_and_up(SHARP)?);
        rows.push([
            format!("{guests} / {creatures} / {name}"),
            down,
            up,
            sharp_down,
            sharp_up,
        ]);
    }
    print_table(
        [
            "Guests / creatures / link",
            "classic: down, B/s",
            "up",
            "sharp: down, B/s",
            "up",
        ],
        rows,
    );
    Ok(())
}

pub fn large_worlds() -> anyhow::Result<()> {
    let mut rows = Vec::new();
    for (scene, link) in [
        ("field:1000", "none"),
        ("field:20000", "none"),
        ("field:50000", "none"),
        ("field:20000/still", "none"),
        ("field:20000", "everything"),
    ] {
        let each = field_bytes(scene.parse()?, &link.parse()?, 8, BYTES_SECONDS)?;
        let most = each.iter().copied().fold(0.0, f64::max);
        rows.push([
            format!("{scene} on {link}"),
            format!("{:.0}", mean(&each, |&it| it)),
            format!("{most:.0}"),
        ]);
    }
    let down = format!("{:.0}", crate::crowd::play(60)?.guest.down_bytes_per_s);
    rows.push([
        "3,000 in sight, 40 moving, on none".to_owned(),
        down.clone(),
        down,
    ]);
    print_table(["World", "Down, B/s: mean", "most"], rows);
    Ok(())
}

pub fn sim_speed() -> anyhow::Result<()> {
    let mut rows = Vec::new();
    for name in ["none", "everything"] {
        let link: Link = name.parse()?;
        let sim = (0..4).fold(Sim::new(Arena::new(Scene::Waves, 1)), |sim, number| {
            sim.guest(SimGuest::new(Bot::new(Pattern::Fighter, number)).link(link.clone()))
        });
        let started = ThreadTime::now();
        sim.duration(SIM_LENGTH).run()?;
        let speed = SIM_LENGTH.div_duration_f64(started.elapsed());
        rows.push([
            format!("4 fighters in waves, on {name}"),
            format!("{speed:.0}"),
        ]);
    }
    print_table(["Match", "Simulated seconds per CPU second"], rows);
    Ok(())
}
