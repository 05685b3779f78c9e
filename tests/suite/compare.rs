//! `backswing compare`, through the real executable.

use serde_json::Value;

use crate::process::*;

const QUICK: &str = "compare --duration 1s --seeds 1 --link clean --scene post";

fn json(arguments: &str) -> Value {
    serde_json::from_str(
        &Sandbox::new()
            .run(BACKSWING, &format!("compare --json {arguments}"))
            .ok(),
    )
    .unwrap()
}

fn mean(row: &Value, figure: &str) -> f64 {
    row["figures"][figure]["mean"].as_f64().unwrap()
}

fn silences(row: &Value) -> Vec<[f64; 2]> {
    serde_json::from_value(row["silences_ms"].clone()).unwrap()
}

/// Whether each long silence of `one` is also in `other`. An end is known only to the nearest
/// snapshot, and a short silence may count at one rate and not at another.
fn is_within(one: &Value, other: &Value) -> bool {
    const LONG_MS: f64 = 200.0;
    const SNAPSHOT_MS: f64 = 35.0;
    let long: Vec<_> = silences(one)
        .into_iter()
        .filter(|[from, to]| to - from > LONG_MS)
        .collect();
    assert!(long.len() >= 3, "{long:?}");
    let is_near =
        |a: &[f64; 2], b: &[f64; 2]| (0..2).all(|end| (a[end] - b[end]).abs() <= SNAPSHOT_MS);
    long.iter()
        .all(|silence| silences(other).iter().any(|other| is_near(silence, other)))
}

#[test]
fn settings_that_send_different_packets_meet_the_same_stalls_and_bursts() {
    let [first, second] = [1, 2].map(|seed| {
        json(&format!(
            "--vary tuning=classic,sharp --scene dummy --duration 20s --seeds 1 --seed {seed} \
             --link delay=20ms,stall=300ms/3s --link delay=20ms,down.loss=15%,down.burst=300ms"
        ))
    });
    for link in [0, 1] {
        let [classic, sharp] = [0, 1].map(|setting| &first["rows"][2 * link + setting]);
        assert!(mean(sharp, "down_bytes_per_s") > 1.5 * mean(classic, "down_bytes_per_s"));
        assert!(
            is_within(classic, sharp) && is_within(sharp, classic),
            "{classic}\n{sharp}"
        );
        assert!(
            !is_within(classic, &second["rows"][2 * link]),
            "another seed has other luck"
        );
    }
}

#[test]
fn with_no_settings_it_asks_about_the_adaptive_buffer_on_five_links() {
    let text = Sandbox::new()
        .run(BACKSWING, "compare --duration 4s --seeds 2")
        .ok();
    for link in ["clean", "jittery", "lossy", "stalls", "everything"] {
        let rows = text
            .lines()
            .filter(|line| line.starts_with(&format!("| {link} ")) && line.contains('±'));
        assert_eq!(rows.count(), 2, "{text}");
    }
    assert!(
        text.contains("Is playout=adaptive better than playout=fixed:100ms?"),
        "{text}"
    );
    assert!(
        text.lines()
            .any(|line| line.starts_with("  clean ") && line.contains("better: view age")),
        "{text}"
    );
}

#[test]
fn the_answer_follows_the_figures() {
    let answers = json(
        "--vary playout=fixed:100ms,fixed:200ms,fixed:50ms,fixed:100ms --link clean --duration 2s --seeds 2",
    );
    let verdicts = [0, 1, 2].map(|other| &answers["answers"][other]["links"][0]["verdict"]);
    assert_eq!(verdicts, ["better", "worse", "same"]);
}

#[test]
fn every_combination_is_played_and_each_seed_is_the_match_that_sim_plays() {
    let compared = json(
        "--vary snapshot-rate=20,60 --vary inputs=dual,reliable --link everything --duration 3s --seed 7 --seeds 2",
    );
    assert_eq!(
        (&compared["v"], compared["rows"].as_array().unwrap().len()),
        (&1.into(), 4)
    );
    let row = &compared["rows"][1];
    assert_eq!(row["setting"], "snapshot-rate=20,inputs=reliable");

    let here = Sandbox::new();
    let options = "--snapshot-rate 20 --inputs reliable --scene swarm:32 --duration 3s --seed 8";
    here.run(
        BACKSWING,
        &format!("sim --bot fighter@everything --out run {options}"),
    )
    .ok();
    let summary: Value = serde_json::from_str(&here.read("run/guests/bot-1/summary.json")).unwrap();
    for figure in ["buffer_ms", "view_age_ms", "off_share", "down_bytes_per_s"] {
        assert_eq!(row["figures"][figure]["by_seed"][1], summary[figure]);
    }
}

#[test]
fn a_setting_that_names_no_scene_plays_the_usual_one_beside_one_that_does() {
    let compared = json(
        "--setting scene=swarm:32 --setting tuning=classic --link clean --duration 1s --seeds 1",
    );
    assert_eq!(
        compared["rows"][0]["figures"],
        compared["rows"][1]["figures"]
    );
}

#[test]
fn the_page_stands_alone_and_keeps_text_as_text() {
    let here = Sandbox::new();
    // Windows allows no angle brackets in a name.
    let name = if cfg!(windows) {
        "a&lt.csv"
    } else {
        "<script>a&lt.csv"
    };
    here.write(name, "time_ms,rtt_ms\n0,40\n100,60\n");
    here.run(
        BACKSWING,
        &format!("{QUICK} --link trace={name} --html page.html"),
    )
    .ok();
    let page = here.read("page.html");
    assert_eq!(
        (
            page.matches("<svg").count(),
            page.matches("<polyline").count()
        ),
        (4, 4)
    );
    assert!(page.contains("a&amp;lt.csv"));
    for unwanted in ["<script", "a&lt.csv", "src=", "href=", "NaN"] {
        assert!(!page.contains(unwanted), "{unwanted}");
    }
}

#[test]
fn a_page_replaces_an_earlier_page_and_nothing_else() {
    let here = Sandbox::new();
    here.run(BACKSWING, &format!("{QUICK} --html page.html"))
        .ok();
    here.run(
        BACKSWING,
        &format!("{QUICK} --html page.html --vary inputs=dual,unacked"),
    )
    .ok();
    assert!(
        here.read("page.html").contains("inputs=unacked")
            && !here.read("page.html").contains("adaptive")
    );

    here.write("mine.html", "<!DOCTYPE html>\nmine");
    here.run(BACKSWING, &format!("{QUICK} --html mine.html"))
        .fails(1, "left alone");
    assert_eq!(here.read("mine.html"), "<!DOCTYPE html>\nmine");
}

#[test]
fn a_wrong_call_names_its_cause() {
    let here = Sandbox::new();
    for (arguments, cause) in [
        ("--vary colour=red,blue", "snapshot-rate"),
        ("--vary playout", "expected something like"),
        ("--vary playout=lean", "2 to 12 settings"),
        (
            "--vary snapshot-rate=1,2,3,4 --vary max-rewind=0,1ms,2ms,3ms",
            "makes 16",
        ),
        ("--vary snapshot-rate=30,61", "1..=60"),
        ("--vary inputs=dual,", "dual, datagram"),
        ("--vary seed=1,2", "--seeds"),
        ("--playout lean", "playout is set twice"),
        (
            "--setting tuning=sharp --setting tuning=blunt",
            "in tuning=blunt",
        ),
        ("--duration 0s", "at least 1s"),
    ] {
        here.run(BACKSWING, &format!("compare {arguments}"))
            .fails(2, cause);
    }
    for (page, cause) in [("missing/page.html", "no folder"), (".", "left alone")] {
        here.run(BACKSWING, &format!("compare --html {page}"))
            .fails(1, cause);
    }
    here.run(BACKSWING, &format!("{QUICK} --link loss=100%"))
        .fails(1, "couldn't join");
}
