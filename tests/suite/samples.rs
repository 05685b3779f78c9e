//! What users stored with each release still opens, whole. What a later one stored is refused.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use backswing_guest::GuestThread;
use backswing_host::{HostThread, Notice};
use backswing_netem::{Luck, describe};
use backswing_shared::{
    CorrectionRecord, FrameRecord, HitRecord, Identity, Invite, Ruling, SeenRecord,
    TurnCredentials, read_json, read_lines,
};
use backswing_sim::{SimSummary, audit};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::fight::link;
use crate::lab_rig::Lab;
use crate::process::{BACKSWING, HOST, Sandbox, wait_until};
use crate::tag::Tag;

pub fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/samples/v1")
        .join(name)
}

fn text(name: &str) -> String {
    fs::read_to_string(sample(name)).unwrap()
}

/// A folder with a copy of every sample, since a checkout's path may have spaces.
fn with_samples() -> Sandbox {
    fn copy(from: &Path, to: &Path) {
        if from.is_file() {
            return fs::write(to, fs::read(from).unwrap()).unwrap();
        }
        fs::create_dir_all(to).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            copy(&entry.path(), &to.join(entry.file_name()));
        }
    }
    let here = Sandbox::new();
    copy(&sample(""), &here.path(""));
    here
}

#[track_caller]
fn assert_kept(stored: &str, read: impl Serialize) {
    // A look of `()` is written as null, and read as no look.
    let stored = stored.replace(r#","look":null"#, "");
    let (stored, read) = (serde_json::from_str::<Value>(&stored).unwrap(), json!(read));
    for (field, value) in stored
        .as_object()
        .unwrap()
        .iter()
        .filter(|(field, _)| *field != "v")
    {
        assert_eq!(&read[field], value, "{field} of {stored}");
    }
}

#[track_caller]
fn assert_log_kept<T: Serialize + DeserializeOwned>(name: &str) {
    let (stored, read) = (
        text(name),
        Vec::from_iter(read_lines::<T>(sample(name)).unwrap()),
    );
    assert!(
        !read.is_empty() && read.len() == stored.lines().count(),
        "{name}"
    );
    stored
        .lines()
        .zip(read)
        .for_each(|(line, record)| assert_kept(line, record.unwrap()));
}

#[test]
fn every_field_of_a_run_folder_is_read() {
    assert_log_kept::<HitRecord>("run/hits.jsonl");
    assert_log_kept::<Notice>("run/events.jsonl");
    assert_log_kept::<FrameRecord>("run/frames.jsonl");
    assert_log_kept::<SeenRecord>("run/guests/bot-1/attacks.jsonl");
    assert_log_kept::<SeenRecord>("run/guests/bot-1/threats.jsonl");
    assert_log_kept::<Ruling>("run/guests/bot-1/rulings.jsonl");
    assert_log_kept::<CorrectionRecord>("run/guests/bot-1/corrections.jsonl");
    assert_log_kept::<FrameRecord>("run/guests/bot-1/frames.jsonl");
    let summary = "run/guests/bot-1/summary.json";
    assert_kept(
        &text(summary),
        read_json::<SimSummary>(sample(summary)).unwrap(),
    );
}

/// Holds each file of a run folder against what is read from it, and gives all their text.
fn assert_run_kept(folder: &str) -> String {
    let mut all = String::new();
    for entry in fs::read_dir(sample(folder)).unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        let name = format!("{folder}/{file}");
        if sample(&name).is_dir() {
            all += &assert_run_kept(&name);
            continue;
        }
        let stored = text(&name);
        match file.as_str() {
            _ if stored.is_empty() => {}
            "hits.jsonl" => assert_log_kept::<HitRecord>(&name),
            "events.jsonl" => assert_log_kept::<Notice>(&name),
            "frames.jsonl" => assert_log_kept::<FrameRecord>(&name),
            "attacks.jsonl" | "threats.jsonl" => assert_log_kept::<SeenRecord>(&name),
            "rulings.jsonl" => assert_log_kept::<Ruling>(&name),
            "corrections.jsonl" => assert_log_kept::<CorrectionRecord>(&name),
            "summary.json" => assert_kept(&stored, read_json::<SimSummary>(sample(&name)).unwrap()),
            _ => panic!("{name} is no file of a run"),
        }
        all += &stored;
    }
    all
}

#[test]
fn every_field_that_run_folders_have_gained_is_read_and_audited() {
    let mut all = String::new();
    for run in ["../v2/dungeon", "../v2/crypt", "../v2/gallery"] {
        all += &assert_run_kept(run);
        let audit = audit(sample(run)).unwrap();
        let lines = text(&format!("{run}/hits.jsonl")).lines().count();
        assert!(audit.passed && lines > 0, "{run}: {audit}");
        assert_eq!([audit.decisions, audit.compared], [lines, lines], "{run}");
    }

    let gained = "after_clamped_step answers body box box3 capsule capsule3 data denial finished \
        floor heading height hidden_from_target kicked me_heading me_height part \
        predictions_undone projectile ray3 shown_ms sphere stepless unjudged way";
    for word in gained.split_whitespace() {
        assert!(all.contains(&format!("\"{word}\"")), "no sample has {word}");
    }
}

#[test]
fn the_audit_and_the_lab_open_a_run_folder_and_a_replay_link() {
    let here = with_samples();
    let audit: Value = serde_json::from_str(&here.run(BACKSWING, "audit run --json").ok()).unwrap();
    assert_eq!([&audit["decisions"], &audit["agreed"]], [3, 3], "{audit}");

    let lab = Lab::start(here, "--open run");
    let open =
        |wanted| serde_json::from_str::<Value>(&lab.post("replay", wanted).unwrap()).unwrap();
    let clip = open(json!({ "clip": { "attack": { "decision": 2 } } }));
    assert_eq!(clip["runs"][0]["panes"][0]["calls"][0]["text"], "hit");
    let lesson = open(json!({ "lesson": { "link": text("replay-link.txt").trim() } }));
    assert_eq!(lesson["setup"]["settings"]["moves"], "90s4u6s17d");
}

#[test]
fn a_script_makes_the_same_attacks_from_the_same_places() {
    let here = with_samples();
    here.run(
        BACKSWING,
        "sim --bot script.txt@clean --duration 2.6s --out again",
    )
    .ok();
    let attacks = |run| {
        let seen = here.records::<SeenRecord>(&format!("{run}/guests/bot-1/attacks.jsonl"));
        Vec::from_iter(
            seen.into_iter()
                .map(|attack| (attack.step, attack.origin, attack.shape)),
        )
    };
    assert_eq!(attacks("again"), attacks("run"));
}

#[test]
fn a_script_for_the_dungeon_does_the_same_deeds() {
    let here = Sandbox::new();
    here.write("script.txt", text("../v2/script.txt"));
    let command = "sim --bot script.txt@clean --duration 3s --out again";
    here.run(BACKSWING, command).ok();

    let deeds = |run: PathBuf| {
        let seen = read_lines::<SeenRecord>(run.join("guests/bot-1/attacks.jsonl")).unwrap();
        let deed = |attack: SeenRecord| (attack.step, attack.kind, attack.origin);
        Vec::from_iter(seen.map(|attack| deed(attack.unwrap())))
    };
    let stored = deeds(sample("../v2/dungeon"));
    assert!(stored.iter().any(|(_, kind, _)| kind == "blast"));
    assert_eq!(deeds(here.path("again")), stored);
}

#[test]
fn a_recorded_link_replays() {
    let recorded = link(&format!("trace=\"{}\"", sample("link.csv").display()));
    let down = describe(&recorded, Luck::new(1, 1)).down;
    let delay = down.delay_ms.unwrap();
    assert!(
        delay.p50 > 20.0 && delay.p50 < 21.0 && delay.max == 90.0 && down.loss > 0.0,
        "{down:?}"
    );
}

#[test]
fn an_invite_still_opens_the_host_of_its_identity() {
    for stored in ["invite.txt", "../v2/invite.txt"].map(text) {
        let invite: Invite = stored.parse().unwrap();
        assert_eq!(invite.to_string(), stored.trim());
        open_the_host_with(&invite);
    }
}

#[test]
fn an_invite_for_anywhere_keeps_every_way_to_its_host() {
    let invite: Invite = text("../v2/invite.txt").parse().unwrap();
    let addresses = Vec::from_iter(invite.addresses().map(ToString::to_string));
    assert_eq!(
        addresses,
        ["192.168.1.2:47600", "example.org:5000", "[fd00::2]:47600"]
    );
    let relay = invite.relay().unwrap();
    assert_eq!(
        [relay.server, relay.host].map(|address| address.to_string()),
        ["203.0.113.1:3478", "203.0.113.1:50000"]
    );
    let expires = UNIX_EPOCH + Duration::from_secs(2_000_000_000);
    let made = TurnCredentials::from_secret(b"sample", "north", expires);
    assert_eq!(relay.credentials(), made);
}

fn open_the_host_with(invite: &Invite) {
    let identity = Identity::load_or_create(with_samples().path("identity.json")).unwrap();
    let host = HostThread::builder(Tag::new(|_| {}))
        .identity(identity)
        .spawn()
        .unwrap();
    let guest = GuestThread::<Tag>::builder(&invite.at(host.invite().address().clone()))
        .spawn()
        .unwrap();
    wait_until("it has an answer", || {
        guest.frame().is_some() || guest.has_ended()
    });
    guest.leave().unwrap();
}

#[test]
fn a_newer_version_of_each_is_refused_and_says_so() {
    let with_newer = |name: &str, version: &str, newer: &str| {
        let here = with_samples();
        here.write(name, text(name).replace(version, newer));
        here
    };
    for log in ["run/hits.jsonl", "run/guests/bot-1/attacks.jsonl"] {
        with_newer(log, r#""v":1"#, r#""v":2"#)
            .run(BACKSWING, "audit run")
            .fails(1, "version 2");
    }
    with_newer("run/guests/bot-1/summary.json", r#""v": 1"#, r#""v": 2"#)
        .run(BACKSWING, "audit run")
        .fails(1, "version 2");
    with_newer("script.txt", "version 1", "version 2")
        .run(BACKSWING, "sim --bot script.txt")
        .fails(2, "newer");
    with_newer("identity.json", r#""v": 1"#, r#""v": 2"#)
        .run(
            HOST,
            "--listen 127.0.0.1:0 --identity identity.json --duration 1s",
        )
        .fails(1, "needs a newer Backswing");

    // The token's first byte is its version.
    let mut invite = text("invite.txt");
    let token = invite.rfind('/').unwrap() + 1;
    invite.replace_range(token..token + 2, "Aw");
    assert!(
        invite
            .parse::<Invite>()
            .unwrap_err()
            .to_string()
            .contains("newer Backswing")
    );
}
