//! `backswing lab`, asked over HTTP as its page asks. `lab_page.rs` drives the page itself.

use serde_json::{Value, json};

use crate::lab_rig::{FRIEND, HOST, Lab, YOU, call, headline, save_a_match, web_client};
use crate::process::{BACKSWING, Sandbox, wait_until};

/// A link as the first version of the lab wrote it. It must always open.
pub const VERSION_1_LINK: &str = "\
    v=1&lesson=dodge&link=far%2Cjitter%3D10ms%2Closs%3D5%25&seed=7&tuning=classic\
    &snapshot-rate=tuning&inputs=unacked&playout=tuning&max-rewind=auto&prediction=reconcile\
    &dodge-rule=seen&late-target=estimate&watcher=plain&compare=clean&moves=90s4u6s17d&sum=56a8e3f5";

#[test]
fn the_dodge_keeps_its_constants() {
    let lab = Lab::start(Sandbox::new(), "");
    let replay = lab.lesson("link=none");
    assert_eq!(replay["length"], 2800.0);
    assert_eq!(replay["rehearsal"]["steps"].as_array().unwrap().len(), 168);
    assert_eq!(replay["runs"][0]["findings"]["moments"][0]["t"], 650.0);
    // It flies 780 px at 600 px/s, and is tested once.
    assert_eq!(call(&replay, HOST).1.round(), 650.0 + 1300.0);

    // A step is 4 px, and the bolt's radius is 20.
    for (moves, verdict) in [
        ("4u", "hit"),
        ("5d", "only just clear"),
        ("60u", "220 px clear"),
        ("168d", "302 px clear"),
    ] {
        assert_eq!(
            call(&lab.lesson(&format!("link=none moves={moves}")), HOST).0,
            verdict,
            "{moves}"
        );
    }

    // The friend draws a snapshot interval and the jitter behind the nominal delay.
    let replay = lab.lesson("link=delay=100ms,jitter=20ms snapshot-rate=20");
    let age = replay["runs"][0]["panes"][FRIEND]["frames"][100]["age"]
        .as_f64()
        .unwrap();
    assert!((age - (100.0 + 50.0 + 20.0)).abs() < 4.0, "{age}");
}

#[test]
fn one_dodge_is_clear_with_no_lag_hit_from_afar_and_clear_again_as_seen() {
    let lab = Lab::start(Sandbox::new(), "");
    let [near, far, fair] = [
        "link=none dodge-rule=host",
        "link=far dodge-rule=host",
        "link=far dodge-rule=seen max-rewind=auto",
    ]
    .map(|changes| lab.lesson(&format!("moves=104s13d {changes}")));
    assert_eq!(
        [&near, &far, &fair].map(|replay| call(replay, YOU).0),
        ["32 px clear"; 3]
    );
    assert_eq!(
        [&near, &far, &fair].map(|replay| call(replay, HOST).0),
        ["20 px clear", "hit", "32 px clear"]
    );
    assert!(
        headline(&far, 0).contains("It judged 200 ms before your screen showed the bolt arrive"),
        "{}",
        headline(&far, 0)
    );
}

#[test]
fn each_lesson_shows_what_its_technique_is_for() {
    let lab = Lab::start(Sandbox::new(), "");
    for (lesson, with, without) in [
        ("swing", "Your hit counts", "the host says missed"),
        ("buffer", "70 ms late", "120 ms late"),
        (
            "lost-packet",
            "held up nothing else",
            "more steps behind it",
        ),
        (
            "duels duel=2 compare=late-target",
            "Hit.",
            "No hit (blocked)",
        ),
        ("duels duel=3 compare=no-rewind", "behind cover", "No hit"),
    ] {
        let replay = lab.lesson(&format!("lesson={lesson}"));
        assert!(
            headline(&replay, 0).contains(with),
            "{}",
            headline(&replay, 0)
        );
        assert!(
            headline(&replay, 1).contains(without),
            "{}",
            headline(&replay, 1)
        );
    }
}

#[test]
fn the_timeline_counts_the_runs_own_losses_and_which_copy_won() {
    let lab = Lab::start(Sandbox::new(), "");
    let count = |replay: &Value, lane: &str, field: &str, value: Value| {
        replay["runs"][0]["timeline"][lane]
            .as_array()
            .unwrap()
            .iter()
            .filter(|item| item[field] == value)
            .count()
    };
    let replay = lab.lesson("lesson=lost-packet compare=nothing");
    assert_eq!(count(&replay, "up", "arrived", Value::Null), 1);
    assert_eq!(count(&replay, "steps", "by_stream", true.into()), 2);

    let losses = [1, 2, 3].map(|seed| {
        let replay = lab.lesson(&format!("link=clean,loss=10% seed={seed}"));
        let lost = count(&replay, "up", "arrived", Value::Null);
        assert!(
            replay["runs"][0]["findings"]["facts"]
                .to_string()
                .contains(&format!("packets, {lost} lost"))
        );
        lost
    });
    assert!(losses.iter().any(|&lost| lost != losses[0]), "{losses:?}");
}

#[test]
fn a_link_always_gives_the_same_run_and_a_bad_one_says_why() {
    let [lab, another] = [(); 2].map(|()| Lab::start(Sandbox::new(), ""));
    let open = |lab: &Lab, link: &str| lab.post("replay", json!({ "lesson": { "link": link } }));
    let first = open(&lab, VERSION_1_LINK).unwrap();
    assert!(first == open(&another, VERSION_1_LINK).unwrap());
    let replay: Value = serde_json::from_str(&first).unwrap();
    assert_eq!(replay["setup"]["settings"]["moves"], "90s4u6s17d");
    assert_eq!(
        replay["setup"]["settings"]["link"],
        "far,jitter=10ms,loss=5%"
    );
    assert_eq!(replay["runs"][1]["label"], "link: clean");

    for (link, cause) in [
        (&VERSION_1_LINK[..80], "damaged"),
        (&VERSION_1_LINK.replace("seed=7", "seed=8"), "checksum"),
        (&VERSION_1_LINK.replace("v=1", "v=2"), "upgrade"),
    ] {
        assert!(open(&lab, link).unwrap_err().contains(cause), "{link}");
    }
}

#[test]
fn a_request_past_a_limit_is_refused_with_its_cause() {
    let lab = Lab::start(Sandbox::new(), "");
    lab.sandbox.write("trace.txt", "10\n20\n");
    for (name, value, cause) in [
        ("link", "trace=trace.txt", "reads a file"),
        ("link", "delay=1h", "up to 500ms"),
        ("link", "loss=100%", "too poor to play on"),
        ("moves", "169d", "only 168 steps"),
        ("duration", "1h", "no such setting"),
        ("seed", &"1".repeat(10_000), "413"),
    ] {
        let refusal = lab
            .post(
                "replay",
                json!({ "lesson": { "changes": [[name, value]] } }),
            )
            .unwrap_err();
        assert!(refusal.contains(cause), "{name}: {refusal}");
    }
}

#[test]
fn only_the_labs_own_page_is_answered_and_no_file_is_served() {
    let sandbox = Sandbox::new();
    save_a_match(&sandbox.path("run"));
    let lab = Lab::start(sandbox, "--open run");
    let status = |path: &str, header: &str, value: &str| {
        web_client()
            .get(format!("{}{path}", lab.url))
            .header(header, value)
            .call()
            .unwrap()
            .status()
            .as_u16()
    };
    assert_eq!(
        status("api/opened", "Origin", lab.url.trim_end_matches('/')),
        200
    );
    assert_eq!(status("api/opened", "Host", "localhost:8000"), 200);
    for (header, value) in [
        ("Host", "example.org"),
        ("Host", "localhost.example.org"),
        ("Origin", "http://example.org"),
        ("Origin", "http://127.0.0.1:1"),
        ("Origin", "null"),
    ] {
        assert_eq!(
            status("api/opened", header, value),
            403,
            "{header}: {value}"
        );
    }
    for path in [
        "hits.jsonl",
        "run/hits.jsonl",
        "run%2Fhits.jsonl",
        "..%2Frun%2Fhits.jsonl",
    ] {
        assert_eq!(status(path, "Accept", "*/*"), 404, "{path}");
    }
}

#[test]
fn the_lab_listens_on_a_name() {
    let sandbox = Sandbox::new();
    let lab = sandbox.start(BACKSWING, "lab --listen localhost:0");
    wait_until("the lab answers", || {
        lab.stdout().ends_with('\n') || !lab.stderr().is_empty()
    });
    let printed = lab.stdout();
    let url = printed
        .split_whitespace()
        .last()
        .unwrap_or_else(|| panic!("{}", lab.stderr()));
    assert_eq!(web_client().get(url).call().unwrap().status(), 200);
}

#[test]
fn each_lesson_links_to_a_section_that_the_labs_manual_has() {
    let lab = Lab::start(Sandbox::new(), "");
    let (lessons, manual) = (lab.get("lessons.js"), lab.get("docs/how-it-works"));
    let sections: Vec<_> = lessons.split("section: \"").skip(1).collect();
    assert!(sections.len() >= 6, "{lessons}");
    for section in sections {
        let (name, _) = section.split_once('"').unwrap();
        assert!(manual.contains(&format!("<h2 id=\"{name}\">")), "{name}");
    }
    // It has every picture in it, and links to no file that isn't there.
    let count = |text| manual.matches(text).count();
    assert_eq!(count("<img src=\"data:"), count("<img"));
    assert_eq!(count("<a href=\"#"), count("<a href"));
}
