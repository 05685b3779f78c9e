//! The audit: honest matches balance, and each disagreement in them gets its true reason.

use backswing_guest::GuestOptions;
use backswing_shared::{Game, Id, Pos};
use backswing_sim::{Audit, Reason, Run, Sim, audit};
use serde_json::Value;

use crate::crypt::*;
use crate::fight::*;
use crate::process::*;

pub const HITS: &str = "run/hits.jsonl";

#[track_caller]
pub fn balanced<G: Game>(sim: Sim<G>) -> (Run<G>, Audit) {
    let run = sim.run().unwrap();
    let audit = run.audit();
    assert!(audit.passed, "{audit}");
    (run, audit)
}

pub fn fight(cap: &str) -> Sim<backswing_arena::Arena> {
    let sim = arena("waves", 30.0).host(capped(cap));
    sim.guest(bot("fighter", "clean"))
        .guest(bot("fighter", "far"))
}

/// A finished match in a folder `run`, as this version writes it, and as version 0.1 did.
pub fn folders<G: Game>(sim: Sim<G>) -> [Sandbox; 2] {
    let (new, old) = (Sandbox::new(), Sandbox::new());
    let run = sim.out(new.path("run")).run().unwrap();
    assert_eq!(audit(new.path("run")).unwrap(), run.audit());

    let mut files = vec![HITS.to_owned(), "run/events.jsonl".to_owned()];
    for guest in &run.guests {
        let folder = format!("run/guests/{}", guest.summary.guest.name);
        std::fs::create_dir_all(old.path(&folder)).unwrap();
        let summary = format!("{folder}/summary.json");
        old.write(&summary, new.read(&summary));
        let logs = ["attacks", "threats", "rulings", "corrections"];
        files.extend(logs.map(|log| format!("{folder}/{log}.jsonl")));
    }
    for file in files {
        let mut lines: Vec<Value> = new.records(&file);
        lines.retain(|line| {
            line["event"] != "finished" && line["decision"]["verdict"] != "unjudged"
        });
        for line in &mut lines {
            let fields = line.as_object_mut().unwrap();
            fields.retain(|field, _| field != "answers" && field != "denial");
        }
        write_lines(&old, &file, &lines);
    }
    [new, old]
}

pub fn write_lines(here: &Sandbox, file: &str, lines: &[Value]) {
    here.write(
        file,
        String::from_iter(lines.iter().map(|line| format!("{line}\n"))),
    );
}

#[track_caller]
pub fn passes(here: &Sandbox) -> Audit {
    let audit = audit(here.path("run")).unwrap();
    assert!(audit.passed, "{audit}");
    audit
}

/// The audit must fail after `edit`, with a fault that has these `words`.
#[track_caller]
pub fn fails_after(here: &Sandbox, words: &str, edit: impl FnOnce(&mut Vec<Value>)) {
    let honest = here.read(HITS);
    let mut lines = here.records(HITS);
    edit(&mut lines);
    write_lines(here, HITS, &lines);
    let audit = audit(here.path("run")).unwrap();
    let is_named = audit.faults().any(|fault| fault.sentence.contains(words));
    assert!(is_named && !audit.passed, "wanted {words:?}: {audit}");
    here.write(HITS, honest);
}

#[test]
fn hits_that_the_cap_takes_from_a_game_that_logs_no_misses_are_clamped() {
    let foe = moving(150, -100, Look::Foe { health: 255 }, (0, 4), 50);
    let archer = hero("far", |frame| Keys {
        aim: Pos::px(1, 0),
        shoot: frame.step.0.is_multiple_of(13) && frame.step.0 < 1000,
        ..Keys::default()
    });
    for here in folders(crypt(20.0, [foe]).host(capped("150ms")).guest(archer)) {
        let audit = passes(&here);
        let unlogged = audit.findings.iter().filter(|it| it.line.is_none());
        assert!(unlogged.count() >= 5, "{audit:#?}");
        assert_eq!(
            audit.count(Reason::Clamped),
            audit.findings.len(),
            "{audit:#?}"
        );
    }
}

#[test]
fn attacks_that_a_long_outage_swallows_are_dropped() {
    for here in folders(arena("post", 35.0).guest(bot("snipe", "clean,up.outage=16s@5s"))) {
        let audit = passes(&here);
        assert!(audit.count(Reason::Dropped) > 20, "{audit:#?}");
        assert_eq!(
            audit.count(Reason::Dropped),
            audit.findings.len(),
            "{audit:#?}"
        );
    }
}

#[test]
fn steps_that_are_dropped_as_their_guest_leaves_need_no_correction() {
    let options = GuestOptions::default().inputs("reliable".parse().unwrap());
    let mut unconfirmed = 0;
    // The guest leaves during the outage. Its farewell then races the next snapshot.
    for outage in (2800..3000).step_by(25) {
        let leaver = hero(&format!("clean,up.outage={outage}ms@1s"), rummage);
        let leaver = leaver.options(options.clone()).leaves_at(secs(3.7));
        let (_, audit) = balanced(crypt(6.0, one_of_everything()).guest(leaver));
        let dropped = audit
            .findings
            .iter()
            .filter(|it| it.reason == Reason::Dropped);
        unconfirmed += dropped
            .filter(|it| it.sentence.contains("no snapshot"))
            .count();
    }
    assert!(unconfirmed > 0);
}

#[test]
fn a_clamped_miss_on_a_target_that_a_friend_had_killed_says_so() {
    let archer = |on, step| {
        hero(on, move |frame| Keys {
            shoot: frame.step.0 == step,
            aim: Pos::px(1, 0),
            ..Keys::default()
        })
    };
    // The far archer shoots later and later. For a while, only its own screen still has the foe.
    let mut too_late = Vec::new();
    for step in (90..130).step_by(4) {
        let foe = standing(60, 0, Look::Foe { health: 1 });
        let sim = crypt(4.0, [foe]).host(capped("150ms"));
        let (_, audit) = balanced(sim.guest(archer("clean", 120)).guest(archer("far", step)));
        too_late.extend(audit.findings.into_iter().filter(|it| it.line.is_none()));
    }
    assert!(!too_late.is_empty());
    for finding in too_late {
        let words = "already dead or taken: bot-1 had hit it on line 1";
        assert!(
            finding.reason == Reason::Gone && finding.sentence.contains(words),
            "{finding}"
        );
    }

    // An older folder has no denials, so the log alone must show it.
    let [new, old] = folders(on_every_preset(arena("waves", 30.0), "fighter")).map(|here| {
        let findings = passes(&here).findings.into_iter();
        let dead = findings.filter(|it| it.sentence.contains("a hit, ruled miss; "));
        let dead = dead.filter(|it| it.sentence.contains("already dead"));
        Vec::from_iter(dead.map(|it| it.line))
    });
    assert!(
        old.len() >= 3 && old.iter().all(|line| new.contains(line)),
        "{old:?}, {new:?}"
    );
}

#[test]
fn a_hit_that_only_one_end_had_explains_a_difference_on_that_target_and_no_other() {
    let foes = (0..6).map(|n| {
        moving(
            -90,
            n * 10 - 25,
            Look::Foe { health: 255 },
            (5, 0),
            31 + n as u32,
        )
    });
    let swinger = hero("clean,up.stall=200ms/500ms", |frame| Keys {
        swing: frame.step.0.is_multiple_of(11),
        ..Keys::default()
    });
    let (mut run, audit) = balanced(crypt(20.0, foes).host(capped("150ms")).guest(swinger));
    let mut findings = audit.findings.iter();
    let Some(later) = findings.find(|it| it.reason == Reason::EarlierHit) else {
        panic!("{audit:#?}")
    };

    // The same step in every record, with a target and a kind that the two never differed over.
    let guest = &mut run.guests[0];
    let logged = run
        .decisions
        .iter_mut()
        .map(|it| (it.step, &mut it.decision));
    let told = guest
        .rulings
        .iter_mut()
        .map(|(_, it)| (it.step, &mut it.decision));
    for (_, decision) in logged.chain(told).filter(|(step, _)| *step == later.step) {
        decision.kind = "other".into();
        decision.target = decision.target.map(|id| Id(id.0 + 100));
    }
    for seen in guest.attacks.iter_mut().filter(|it| it.step == later.step) {
        seen.kind = "other".into();
        seen.target = seen.target.map(|id| Id(id.0 + 100));
    }
    let findings = run.audit().findings;
    let finding = findings.iter().find(|it| it.step == later.step).unwrap();
    assert!(
        matches!(finding.reason, Reason::Fault | Reason::Unproven),
        "{finding}"
    );
}

#[test]
fn the_command_explains_names_faults_and_audits_a_log_without_its_guests_files() {
    let here = Sandbox::new();
    here.run(
        BACKSWING,
        "sim --scene dummy --duration 8s --out run --bot edge@far",
    )
    .ok();
    assert!(
        here.run(BACKSWING, "audit run")
            .ok()
            .contains("judged at the 150 ms cap")
    );

    let (log, events) = (here.read(HITS), here.read("run/events.jsonl"));
    here.write(HITS, &log[..log.len() / 2]);
    here.run(BACKSWING, "audit run --json").fails(1, "FAULT");
    here.write("run/events.jsonl", events.lines().next().unwrap());
    let report = here.run(BACKSWING, "audit run").ok();
    assert!(
        report.contains("cut off") && report.contains("logs ends first"),
        "{report}"
    );

    std::fs::remove_dir_all(here.path("run/guests")).unwrap();
    here.write("run/events.jsonl", events);
    here.run(BACKSWING, "audit run").fails(1, "FAULT");
    here.write(HITS, &log);
    assert!(
        here.run(BACKSWING, "audit run")
            .ok()
            .contains("No files from bot-1")
    );
    here.write(
        HITS,
        log.replacen("\"verdict\":\"miss\"", "\"verdict\":\"hit\"", 1),
    );
    here.run(BACKSWING, "audit run").fails(1, "FAULT");
    here.run(BACKSWING, "audit nowhere")
        .fails(2, "no hits.jsonl");
}

#[test]
#[should_panic = "keep_records"]
fn a_run_that_kept_no_records_is_not_passed() {
    let sim = arena("dummy", 1.0).keep_records(false);
    sim.guest(bot("idle", "clean")).run().unwrap().audit();
}
