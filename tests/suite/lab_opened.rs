//! `backswing lab --open`, on the arena and on another game.

use std::path::Path;

use backswing_guest::Frame;
use backswing_shared::{HitRecord, Pos};
use backswing_sim::{SimGuest, audit};
use serde_json::{Value, json};

use crate::fight::link;
use crate::lab_rig::{HOST, HOSTILE_NAME, Lab, YOU, call, headline, save_a_match};
use crate::process::{BACKSWING, Sandbox};
use crate::tag::{Keys, Tag, runner, tag};

/// Saves 4 s of a game that isn't the arena. A far guest tags once, as it sees a runner leave, and
/// by the default cap the host has that runner out of reach.
pub fn save_a_game_of_tag(folder: &Path) {
    let mut post = None;
    let game = tag(4.0, move |world| {
        post.get_or_insert_with(|| world.spawn(Pos::from_px(150.0, 40.0), ()));
    });
    let mut has_tagged = false;
    let tagger = SimGuest::new(move |frame: &Frame<Tag>| {
        let is_leaving = |x: f64| (20.0..28.0).contains(&x);
        let tag = !has_tagged
            && frame
                .view
                .entities()
                .any(|it| is_leaving(it.pos.to_px()[0]));
        has_tagged |= tag;
        Keys { run: 0, tag }
    });
    let prey = runner("none", |step| Keys {
        run: if step < 150 { 0 } else { 4 },
        tag: false,
    });
    game.guest(tagger.name("tagger").link(link("far")))
        .guest(prey.name("prey"))
        .out(folder)
        .run()
        .unwrap();
}

/// What one pane has sketched over the last frame that it has drawn by `t`.
fn sketch(replay: &Value, pane: usize, t: f64) -> Vec<Value> {
    let frames = replay["runs"][0]["panes"][pane]["frames"]
        .as_array()
        .unwrap();
    let frame = frames
        .iter()
        .rfind(|frame| frame["t"].as_f64().unwrap() <= t);
    frame.unwrap()["sketch"].as_array().unwrap().clone()
}

#[test]
fn another_games_disputed_hit_is_drawn_in_plain_shapes_with_the_audits_sentence() {
    let sandbox = Sandbox::new();
    save_a_game_of_tag(&sandbox.path("run"));
    let findings = audit(sandbox.path("run")).unwrap().findings;
    let lab = Lab::start(sandbox, "--open run");
    let contents = lab.contents();
    let attack = &contents["guests"][1]["attacks"][0];
    assert_eq!(
        [&attack["saw"], &attack["verdict"]],
        ["hit", "miss"],
        "{contents}"
    );

    let replay = lab.clip(&attack["clip"]);
    assert_eq!(
        headline(&replay, 0),
        format!("The {}.", findings[0].sentence)
    );
    let shapes = replay["plain"]["shapes"].as_array().unwrap();
    let kinds: Vec<_> = shapes.iter().map(|shape| &shape["kind"]).collect();
    assert_eq!(kinds, ["a player", "entity"]);
    let marks = replay["marks"].as_array().unwrap();
    assert!(marks.iter().all(|mark| mark["mark"] != "sprite"));

    // Each end shows two players, the post, and the circle that was tested.
    for pane in [YOU, HOST] {
        let strokes = sketch(&replay, pane, call(&replay, pane).1);
        let count =
            |field: &str, value: &Value| strokes.iter().filter(|it| it[field] == *value).count();
        assert_eq!(
            [0, 1].map(|shape| count("glyph", &shapes[shape]["glyph"])),
            [2, 1]
        );
        assert_eq!(count("line", &json!("solid")), 1, "{strokes:?}");
        assert_eq!(
            count("text", &json!("as tagger saw it")),
            usize::from(pane == HOST)
        );
    }
}

#[test]
fn one_guests_folder_opens_by_itself_with_what_that_guest_saw() {
    let sandbox = Sandbox::new();
    save_a_game_of_tag(&sandbox.path("run"));
    let lab = Lab::start(sandbox, "--open run/guests/tagger");
    let replay = lab.clip(&lab.contents()["guests"][0]["unlogged"][0]["clip"]);
    assert_eq!(
        headline(&replay, 0),
        "The tag. On tagger's screen: hit. The host's log is not in this folder."
    );
    assert_eq!(call(&replay, YOU).0, "hit");
}

#[test]
fn the_last_stretch_of_a_match_ends_with_its_last_frame() {
    let sandbox = Sandbox::new();
    save_a_game_of_tag(&sandbox.path("run"));
    let lab = Lab::start(sandbox, "--open run");
    let replay = lab.clip(&json!({ "stretch": { "guest": 0, "from": 3000 } }));
    let frames = replay["runs"][0]["panes"][YOU]["frames"]
        .as_array()
        .unwrap();
    assert_eq!(replay["length"], frames.last().unwrap()["t"]);
    assert!(replay["length"].as_f64().unwrap() < 2000.0);
}

#[test]
fn an_opened_run_lists_its_attacks_and_explains_a_disagreement() {
    let sandbox = Sandbox::new();
    let run = save_a_match(&sandbox.path("run"));
    let lab = Lab::start(sandbox, "--open run");
    let contents = lab.contents();
    let guest = contents["guests"]
        .as_array()
        .unwrap()
        .iter()
        .find(|guest| guest["name"] == HOSTILE_NAME)
        .unwrap();
    let attacks = guest["attacks"].as_array().unwrap();
    assert_eq!(attacks.len(), run.guests[0].attacks.len());

    let disputed = attacks
        .iter()
        .find(|attack| attack["saw"] == "hit" && attack["verdict"] == "miss")
        .unwrap();
    let wanted = json!({ "clip": { "attack": { "decision": disputed["decision"] } } });
    let replay: Value = serde_json::from_str(&lab.post("replay", wanted.clone()).unwrap()).unwrap();
    assert_eq!(call(&replay, YOU).0, "hit");
    assert!(call(&replay, HOST).0.starts_with("missed by"));
    assert!(
        headline(&replay, 0).contains("judged at the 150 ms cap"),
        "{}",
        headline(&replay, 0)
    );
    assert!(!lab.post("save", wanted).unwrap().contains(HOSTILE_NAME));
    assert!(
        lab.post(
            "replay",
            json!({ "clip": { "attack": { "decision": 9999 } } })
        )
        .unwrap_err()
        .contains("no such")
    );
}

#[test]
fn an_opened_run_disputes_just_what_the_audit_does() {
    let sandbox = Sandbox::new();
    let options =
        "--scene waves --dodge-rule host --bot dodge@far --duration 40s --frames --out run";
    sandbox.run(BACKSWING, &format!("sim {options}")).ok();
    let hits: Vec<HitRecord> = sandbox.records("run/hits.jsonl");
    let findings = audit(sandbox.path("run")).unwrap().findings;
    let is_disputed = |index: usize| {
        findings
            .iter()
            .any(|finding| finding.line == Some(index + 1))
    };
    let lab = Lab::start(sandbox, "--open run");

    let contents = lab.contents();
    let listed = contents["guests"][0]["attacks"].as_array().unwrap();
    assert!(listed.iter().any(|entry| entry["disputed"] == true));
    for entry in listed {
        assert_eq!(
            entry["disputed"],
            is_disputed(entry["decision"].as_u64().unwrap() as usize),
            "{entry}"
        );
    }
    // A stretch is 5 s, and the tick that ends it.
    for from in (0..35_000).step_by(5000) {
        let is_within = |hit: &HitRecord| {
            (from..=from + 5000).contains(&(hit.host_time.since_start().as_ms() as u32))
        };
        let disputed = (0..hits.len())
            .filter(|&index| is_within(&hits[index]) && is_disputed(index))
            .count();
        let replay = lab
            .post(
                "replay",
                json!({ "clip": { "stretch": { "guest": 0, "from": from } } }),
            )
            .unwrap();
        let replay: Value = serde_json::from_str(&replay).unwrap();
        assert!(
            headline(&replay, 0).contains(&format!(", {disputed} unlike")),
            "{}",
            headline(&replay, 0)
        );
    }
}

#[test]
fn a_guests_own_folder_opens_even_if_a_crash_cut_it_short() {
    let sandbox = Sandbox::new();
    save_a_match(&sandbox.path("run"));
    for file in [
        "hits.jsonl",
        "events.jsonl",
        "frames.jsonl",
        "guests/_script_/summary.json",
    ] {
        std::fs::remove_file(sandbox.path("run").join(file)).unwrap();
    }
    let frames = sandbox.read("run/guests/_script_/frames.jsonl");
    sandbox.write(
        "run/guests/_script_/frames.jsonl",
        &frames[..frames.len() - 40],
    );
    let lab = Lab::start(sandbox, "--open run");
    let replay = lab
        .post(
            "replay",
            json!({ "clip": { "stretch": { "guest": 0, "from": 2000 } } }),
        )
        .unwrap();
    assert!(
        replay.contains("The host's frames are not in this folder")
            && replay.contains("by an estimate")
    );
}

#[test]
fn a_folder_that_cannot_be_replayed_is_refused_at_the_start() {
    let sandbox = Sandbox::new();
    let open = |folder: &str| {
        sandbox.run(
            BACKSWING,
            &format!("lab --listen 127.0.0.1:0 --open {folder}"),
        )
    };
    open("nowhere").fails(2, "nowhere");
    sandbox
        .run(BACKSWING, "sim --bot idle --duration 1s --out bare")
        .ok();
    open("bare").fails(1, "--frames");

    save_a_match(&sandbox.path("run"));
    sandbox.write("run/hits.jsonl", "{\"v\":1}\n");
    open("run").fails(1, "line 1");
    #[cfg(unix)]
    {
        std::fs::remove_file(sandbox.path("run/hits.jsonl")).unwrap();
        std::os::unix::fs::symlink(
            sandbox.path("bare/hits.jsonl"),
            sandbox.path("run/hits.jsonl"),
        )
        .unwrap();
        open("run").fails(1, "outside the run");
    }
}
