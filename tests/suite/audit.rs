//! The audit: honest matches balance, and no edit to their records does.

use backswing_arena::Dice;
use backswing_guest::GuestOptions;
use backswing_shared::{Game, HitRecord, Id, LateTarget, Pos, Ruled, SeenRecord, Step, Verdict};
use backswing_sim::{Audit, Reason, Run, Sim, audit};
use rand::{RngExt, SeedableRng};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::crypt::*;
use crate::fight::*;
use crate::process::*;

const HITS: &str = "run/hits.jsonl";
const VERDICTS: [&str; 7] = [
    "hit", "miss", "blocked", "gone", "void", "refused", "unjudged",
];

#[track_caller]
pub fn balanced<G: Game>(sim: Sim<G>) -> (Run<G>, Audit) {
    let run = sim.run().unwrap();
    let audit = run.audit();
    assert!(audit.passed, "{audit}");
    (run, audit)
}

fn fight(cap: &str) -> Sim<backswing_arena::Arena> {
    let sim = arena("waves", 30.0).host(capped(cap));
    sim.guest(bot("fighter", "clean"))
        .guest(bot("fighter", "far"))
}

/// Arrows, cleaves, blasts and pick-ups, with boxes and capsules, in a game that reports only hits.
fn raid(cap: &str) -> Sim<Crypt> {
    let sim = crypt(12.0, one_of_everything()).host(capped(cap));
    sim.guest(hero("clean", rummage))
        .guest(hero("far", rummage))
}

/// Changes one list of records at random, in one of four ways.
pub struct Forger {
    dice: Dice,
    /// Where a record has its verdict and its other fields.
    verdict: &'static str,
    fields: &'static [&'static str],
}

impl Forger {
    pub fn new(verdict: &'static str, fields: &'static [&'static str]) -> Self {
        let dice = Dice::seed_from_u64(1);
        Self {
            dice,
            verdict,
            fields,
        }
    }

    /// Makes `count` forgeries of those `records` that are `fair`. Each must fail the audit.
    pub fn try_on<G: Game, T: Clone + Serialize + DeserializeOwned>(
        &mut self,
        run: &mut Run<G>,
        records: impl Fn(&mut Run<G>) -> &mut Vec<T>,
        fair: impl Fn(&T) -> bool,
        count: usize,
    ) {
        let honest = records(run).clone();
        let places: Vec<usize> = (0..honest.len()).filter(|&n| fair(&honest[n])).collect();
        assert!(places.len() >= 3, "too few records to forge");
        for _ in 0..count {
            let place = places[self.dice.random_range(0..places.len())];
            let forgery = self.forge(records(run), place);
            let audit = run.audit();
            let original = json!(honest[place]);
            assert!(!audit.passed, "{forgery} passed: {original}");
            *records(run) = honest.clone();
        }
    }

    fn forge<T: Clone + Serialize + DeserializeOwned>(
        &mut self,
        records: &mut Vec<T>,
        place: usize,
    ) -> String {
        match self.dice.random_range(0..6) {
            0 => {
                records.insert(place, records[place].clone());
                "a duplicate".to_owned()
            }
            1 => {
                records.remove(place);
                "a deletion".to_owned()
            }
            2 => {
                let (invented, change) = self.altered(&records[place]);
                records.insert(place + 1, invented);
                format!("an invention with {change}")
            }
            _ => {
                let (altered, change) = self.altered(&records[place]);
                records[place] = altered;
                change
            }
        }
    }

    fn altered<T: Serialize + DeserializeOwned>(&mut self, record: &T) -> (T, String) {
        loop {
            let mut line = json!(record);
            let choice = self.dice.random_range(0..self.fields.len() + 2);
            let field = *self.fields.get(choice).unwrap_or(&self.verdict);
            let Some(value) = line.pointer_mut(field) else {
                continue;
            };
            let other = match &*value {
                _ if field == self.verdict => json!(VERDICTS[self.dice.random_range(0..7)]),
                Value::Bool(flag) => json!(!flag),
                Value::String(word) if word == "bot-1" => json!("bot-2"),
                Value::String(_) => json!("bot-1"),
                Value::Number(number) if number.is_f64() => json!(number.as_f64().unwrap() + 0.125),
                Value::Number(number) => {
                    json!(number.as_u64().unwrap() ^ self.dice.random_range(1..4))
                }
                _ => json!(7),
            };
            if *value != other {
                let change = format!("{field} = {other}");
                *value = other;
                if let Ok(altered) = serde_json::from_value(line) {
                    return (altered, change);
                }
            }
        }
    }
}

fn forge_the_log_and_the_rulings<G: Game>(run: &mut Run<G>) {
    let fields = &[
        "/guest",
        "/player",
        "/step",
        "/threat",
        "/clamped",
        "/kind",
        "/target",
        "/origin/0",
        "/target_pos/1",
        "/radius_px",
        "/part",
        "/data",
        "/host_ms",
        "/judged_ms",
        "/rewind_ms",
        "/body/box/half/0",
    ];
    Forger::new("/verdict", fields).try_on(run, |run| &mut run.decisions, |_| true, 400);

    let fields = &[
        "/1/player",
        "/1/step",
        "/1/decision/target",
        "/1/decision/data",
        "/1/answers",
    ];
    let mut forger = Forger::new("/1/decision/verdict", fields);
    for guest in 0..run.guests.len() {
        forger.try_on(run, |run| &mut run.guests[guest].rulings, |_| true, 100);
    }
}

#[test]
fn no_forgery_of_the_hit_log_or_of_a_ruling_passes_with_the_cap_or_without() {
    for cap in ["150ms", "auto"] {
        let (mut run, audit) = balanced(fight(cap));
        assert_eq!(audit.count(Reason::Clamped) > 0, cap == "150ms", "{audit}");
        forge_the_log_and_the_rulings(&mut run);

        let (mut run, audit) = balanced(raid(cap));
        assert_eq!(audit.count(Reason::Clamped) > 0, cap == "150ms", "{audit}");
        forge_the_log_and_the_rulings(&mut run);
    }
}

#[test]
fn a_ruling_is_held_against_its_targets_files_too() {
    let sim = arena("duel", 20.0).host(capped("auto").late_target(LateTarget::Wait));
    let (mut run, _) = balanced(sim.guest(bot("snipe", "clean")).guest(bot("snipe", "far")));
    forge_the_log_and_the_rulings(&mut run);

    let shooter = run.guests.remove(0).id;
    let is_on_target = |hit: &&mut HitRecord| hit.player == shooter && hit.decision.hit().is_some();
    let shot = run.decisions.iter_mut().find(is_on_target).unwrap();
    shot.decision.verdict = Verdict::Gone;
    let audit = run.audit();
    assert_eq!(audit.guests_without_files, ["bot-1"]);
    assert!(audit.to_string().contains("bot-2 was told hit"), "{audit}");
}

#[test]
fn no_forgery_of_what_a_guest_saw_in_a_sure_picture_passes() {
    let (mut run, audit) = balanced(fight("auto"));
    let guest = &run.guests[1];
    let mut unsure: Vec<_> = guest
        .corrections
        .iter()
        .map(|it| it.from_step..it.until_step)
        .collect();
    // A corrected hit stays in its player's picture for a while.
    unsure
        .iter_mut()
        .for_each(|steps| steps.end = steps.end.plus(120));
    unsure.extend(audit.findings.iter().map(|it| it.step..it.step.plus(120)));
    unsure.push(Step(guest.summary.guest.figures.steps_confirmed as u32)..Step(u32::MAX));
    let is_sure = |seen: &SeenRecord| !unsure.iter().any(|steps| steps.contains(&seen.step));

    let fields = &[
        "/target",
        "/kind",
        "/origin/0",
        "/target_pos/1",
        "/view_ms",
        "/part",
        "/data",
    ];
    let mut forger = Forger::new("/saw", fields);
    forger.try_on(&mut run, |run| &mut run.guests[1].attacks, is_sure, 150);
    forger.try_on(&mut run, |run| &mut run.guests[1].threats, is_sure, 150);
}

/// A finished match in a folder `run`, as this version writes it, and as version 0.1 did.
fn folders<G: Game>(sim: Sim<G>) -> [Sandbox; 2] {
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

fn write_lines(here: &Sandbox, file: &str, lines: &[Value]) {
    here.write(
        file,
        String::from_iter(lines.iter().map(|line| format!("{line}\n"))),
    );
}

#[track_caller]
fn passes(here: &Sandbox) -> Audit {
    let audit = audit(here.path("run")).unwrap();
    assert!(audit.passed, "{audit}");
    audit
}

/// The audit must fail after `edit`, with a fault that has these `words`.
#[track_caller]
fn fails_after(here: &Sandbox, words: &str, edit: impl FnOnce(&mut Vec<Value>)) {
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
fn a_hit_that_is_doubled_invented_voided_or_cut_away_fails_in_old_folders_and_new() {
    for here in folders(fight("150ms")) {
        passes(&here);
        let hits: Vec<HitRecord> = here.records(HITS);
        let last_hit = |wanted: fn(&HitRecord) -> bool| {
            let is_it = |hit: &HitRecord| hit.decision.hit().is_some() && wanted(hit);
            hits.iter().rposition(is_it).unwrap()
        };
        let clamped = last_hit(|hit| !hit.threat && hit.ruled == Ruled::Cap);
        for place in [clamped, last_hit(|hit| hit.threat), hits.len() - 1] {
            fails_after(&here, "logged twice", |lines| {
                lines.insert(place, lines[place].clone())
            });
        }

        let mut invented = hits[clamped].clone();
        invented.step = invented.step.plus(1);
        let line = |record: &HitRecord| {
            let mut line = json!(record);
            line["v"] = json!(1);
            line
        };
        fails_after(&here, "never told", |lines| {
            lines.insert(clamped + 1, line(&invented))
        });
        invented = HitRecord::new(
            invented.guest,
            invented.player,
            invented.step,
            invented.host_time,
            invented.decision,
        );
        fails_after(&here, "host's present", |lines| {
            lines.insert(clamped + 1, line(&invented))
        });
        invented.threat = true;
        fails_after(&here, "never told", |lines| {
            lines.insert(clamped + 1, line(&invented))
        });

        let mut voided = hits[clamped].clone();
        (voided.player, voided.decision.verdict) = (Id(999), Verdict::Void);
        fails_after(&here, "was told hit", |lines| {
            lines[clamped] = line(&voided)
        });
        fails_after(&here, "was told hit", |lines| {
            lines[clamped] = line(&voided);
            lines.pop();
        });

        for kept in [0, hits.len() / 2, hits.len() - 1] {
            fails_after(&here, "clean finish", |lines| lines.truncate(kept));
        }
    }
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

#[test]
fn changing_any_one_verdict_or_position_fails_the_audit() {
    let here = Sandbox::new();
    here.run(
        BACKSWING,
        "sim --duration 14s --out run --bot fighter@clean --bot edge@far",
    )
    .ok();
    assert!(
        here.run(BACKSWING, "audit run")
            .ok()
            .contains("judged at the 150 ms cap")
    );
    let log = here.read("run/hits.jsonl");
    let lines: Vec<Value> = log
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(lines.len() > 30);

    for (index, line) in lines.iter().enumerate() {
        let verdicts = ["hit", "miss", "blocked", "gone", "void", "refused"]
            .map(|verdict| ("/verdict", Value::from(verdict)));
        let nudged = ["/origin/0", "/target_pos/1"]
            .into_iter()
            .filter_map(|at| Some((at, (line.pointer(at)?.as_f64()? + 0.125).into())));
        for (at, value) in verdicts
            .into_iter()
            .chain(nudged)
            .filter(|(at, value)| line.pointer(at) != Some(value))
        {
            let mut changed = lines.clone();
            *changed[index].pointer_mut(at).unwrap() = value;
            here.write(
                "run/hits.jsonl",
                changed
                    .iter()
                    .map(|line| format!("{line}\n"))
                    .collect::<String>(),
            );
            let audit = audit(here.path("run")).unwrap();
            let named = audit
                .findings
                .iter()
                .any(|finding| (finding.reason, finding.line) == (Reason::Fault, Some(index + 1)));
            assert!(named && !audit.passed, "{} passed", changed[index]);
        }
    }
    here.run(BACKSWING, "audit run").fails(1, "FAULT");

    for left_out in [
        "\"kind\":\"shot\"",
        "\"kind\":\"bullet\"",
        "\"guest\":\"bot-1\"",
    ] {
        let kept = log
            .lines()
            .filter(|line| !line.contains(left_out))
            .map(|line| format!("{line}\n"));
        here.write("run/hits.jsonl", kept.collect::<String>());
        here.run(BACKSWING, "audit run --json").fails(1, "FAULT");
    }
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
