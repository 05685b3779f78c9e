//! The audit of the files that a killed host or guest leaves.

use backswing_shared::HitRecord;
use backswing_sim::{Reason, audit};
use serde_json::{Value, json};

use crate::audit::{HITS, fails_after, fight, folders, passes, write_lines};
use crate::process::*;

#[test]
fn a_log_that_a_crash_ended_passes_unless_a_line_is_missing_from_its_middle() {
    for here in folders(fight("150ms")) {
        let log = here.read(HITS);
        here.write(HITS, log.clone() + &"\0".repeat(4096));
        assert!(passes(&here).cut_off);

        let mut events: Vec<Value> = here.records("run/events.jsonl");
        events.retain(|event| event["event"] == "joined");
        write_lines(&here, "run/events.jsonl", &events);
        for end in (0..log.len()).step_by(log.len() / 7) {
            here.write(HITS, log[..end].to_owned() + &"\0".repeat(4096));
            assert!(passes(&here).cut_off);
        }
        here.write(HITS, &log[..log.len() / 2]);
        assert!(passes(&here).count(Reason::LogEnds) > 10);
        fails_after(&here, "goes on past it", |lines| drop(lines.remove(5)));
        fails_after(&here, "goes on past it", |lines| {
            lines.retain(|line| line["guest"] != "bot-1")
        });
    }
}

#[test]
fn a_guest_that_was_killed_leaves_files_that_pass() {
    for here in folders(fight("150ms")) {
        std::fs::remove_file(here.path("run/guests/bot-2/summary.json")).unwrap();
        for (log, last_step) in [("attacks", 1000), ("threats", 990), ("rulings", 1010)] {
            let file = format!("run/guests/bot-2/{log}.jsonl");
            let mut lines: Vec<Value> = here.records(&file);
            lines.retain(|line| line["step"].as_u64().unwrap() <= last_step);
            write_lines(&here, &file, &lines);
        }
        assert!(passes(&here).count(Reason::LogEnds) > 10);
        fails_after(&here, "told of later ones", |lines| {
            let place = lines
                .iter()
                .position(|line| line["guest"] == "bot-2")
                .unwrap();
            lines.insert(place, lines[place].clone());
            lines[place + 1]["step"] = json!(1);
        });
    }
}

#[test]
fn both_folders_pass_when_a_host_is_killed_and_restarted_under_its_guests() {
    let here = Sandbox::new();
    let has_hits = |run: &str| here.read(&format!("{run}/hits.jsonl")).lines().count() >= 2;
    let host = here.host("--scene dummy --identity identity.json");
    let invite: backswing_shared::Invite = here.read("invite.txt").trim().parse().unwrap();
    let bots = here.start(BOTS, &format!("{invite} --bot edge@none --out run"));
    wait_until("the first host has judged attacks", || has_hits("run"));
    drop(host);

    let address = invite.address();
    let arguments =
        format!("--scene dummy --identity identity.json --listen {address} --out again");
    let host = here.start(HOST, &arguments);
    wait_until("the host is back", || host.stdout().contains("Hit log"));
    wait_until("it has judged attacks", || has_hits("again"));
    // The guest must have heard of those, and written it down.
    let last: HitRecord = here.records("again/hits.jsonl").remove(1);
    let rulings = format!("run/guests/{}/rulings.jsonl", last.guest);
    wait_until("the guest is told", || {
        here.read(&rulings)
            .contains(&format!("\"step\":{},", last.step.0))
    });
    drop((bots, host));

    assert_eq!(passes(&here).count(Reason::OtherHost), 1);
    assert!(here.run(BACKSWING, "audit again").ok().contains("No files"));
    std::fs::rename(here.path("run/guests"), here.path("again/guests")).unwrap();
    let audit = audit(here.path("again")).unwrap();
    assert!(audit.passed && audit.compared >= 2, "{audit}");
    assert_eq!(audit.count(Reason::OtherHost), 1);
}
