//! The lab's sentences and pictures, held against runs whose cause each test sets up.

use serde_json::Value;

use crate::lab_rig::{FRIEND, HOST, Lab, YOU, call, headline};
use crate::process::Sandbox;

fn start() -> Lab {
    Lab::start(Sandbox::new(), "")
}

#[track_caller]
fn assert_says(replay: &Value, run: usize, words: &str) {
    let headline = headline(replay, run);
    assert!(headline.contains(words), "{headline:?} lacks {words:?}");
}

fn frames(replay: &Value, run: usize, pane: usize) -> &[Value] {
    replay["runs"][run]["panes"][pane]["frames"]
        .as_array()
        .unwrap()
}

/// All that a pane sketches, in any frame.
fn strokes(replay: &Value, run: usize, pane: usize) -> impl Iterator<Item = &Value> {
    let frames = frames(replay, run, pane).iter();
    frames.flat_map(|frame| frame["sketch"].as_array().unwrap())
}

/// Each whole number in a headline that is followed by `ms`.
fn times(replay: &Value, run: usize) -> Vec<f64> {
    let words: Vec<_> = headline(replay, run).split(' ').collect();
    let timed = words.windows(2).filter(|pair| pair[1].starts_with("ms"));
    timed.map(|pair| pair[0].parse().unwrap()).collect()
}

#[test]
fn a_lost_dodge_is_blamed_on_the_delay_that_was_set_up() {
    let lab = start();
    for (changes, cause) in [
        // The screen is 200 ms behind, and the move starts 100 ms before it shows the bolt arrive.
        (
            "moves=111s30d",
            "It judged 200 ms before your screen showed the bolt arrive, when you had yet to move.",
        ),
        // No step can be on its way. 200 ms are 12 steps.
        (
            "link=up.delay=0ms,down.delay=150ms",
            "It judged 200 ms before your screen showed the bolt arrive. \
             Of your 13 steps aside, 12 were yet to be made.",
        ),
        // The buffer's 50 ms are 3 steps, and the way up is 9.
        (
            "link=up.delay=150ms,down.delay=0ms",
            "Of your 13 steps aside, 3 were yet to be made and 9 were on their way to the host.",
        ),
        (
            "dodge-rule=seen max-rewind=150ms",
            "It may rewind only 150 ms, so it judged 50 ms before your screen",
        ),
        // These steps are made long before the bolt comes, and sent once into an outage.
        (
            "link=delay=20ms,up.outage=1s@9s inputs=datagram moves=50s13d",
            "Of your 13 steps aside, the link lost 13,",
        ),
        ("prediction=off", "With prediction off"),
        (
            "dodge-rule=seen max-rewind=0ms",
            "It doesn't rewind, so it judged 200 ms before",
        ),
        // The outage outlasts the host's patience, so no later moment of judging would have helped.
        (
            "link=clean,up.outage=1500ms@9s moves=50s13d",
            "the host says hit. Of your 13 steps aside, 13 were lost.",
        ),
        // This one ends just after the bolt has come.
        (
            "link=clean,up.outage=500ms@10s moves=100s13d",
            "13 were on their way to the host. The link held them up: one took",
        ),
        (
            "link=clean,down.outage=3s@9s",
            "because the host's snapshots had stopped coming",
        ),
        (
            "moves=60s13d",
            "Enough of your steps had reached the host for it to have you 32 px clear.",
        ),
    ] {
        assert_says(&lab.lesson(changes), 0, cause);
    }
    assert!(!headline(&lab.lesson("link=far"), 0).contains("held them up"));
}

#[test]
fn a_swing_is_explained_by_the_cap_or_the_outage_that_was_set_up() {
    let lab = start();
    for (changes, cause) in [
        // The picture is 216 ms old, and the dummy walks 150 px a second.
        (
            "max-rewind=100ms",
            "It may rewind only 100 ms, and the dummy",
        ),
        ("max-rewind=200ms", "only by luck"),
        ("max-rewind=200ms", "It may rewind only 200 ms."),
        ("link=clean,up.outage=3s@10s", "never reached the host"),
    ] {
        let replay = lab.lesson(&format!("lesson=swing compare=nothing {changes}"));
        assert_says(&replay, 0, cause);
    }
}

#[test]
fn a_buffers_share_of_the_delay_is_the_one_that_was_set() {
    let replay = start().lesson("lesson=buffer link=delay=35ms playout=fixed:200ms");
    assert_says(&replay, 0, "235 ms late, 200 ms of it on purpose");
    assert_says(&replay, 1, "135 ms late, 100 ms of it on purpose");
}

#[test]
fn only_a_step_that_is_sent_once_holds_others_up_and_stops_you_on_a_friends_screen() {
    let lab = start();
    for changes in ["inputs=dual", "inputs=unacked", "inputs=datagram link=far"] {
        let replay = lab.lesson(&format!("lesson=lost-packet {changes}"));
        let calls = |run: usize| replay["runs"][run]["panes"][FRIEND]["calls"].to_string();
        assert_says(&replay, 0, "held up nothing else");
        assert_eq!(calls(0), "[]", "{changes}");
        assert_says(&replay, 1, "more steps behind it");
        assert!(calls(1).contains("you stop for"), "{changes}");
    }
}

#[test]
fn a_key_that_goes_wrong_is_blamed_on_the_outage_that_was_set_up() {
    let lab = start();
    // On this link the door's key is pressed at 3.27 s, and the arrow's at 3.17 s.
    let play = |lesson: &str, outage: &str, prediction: &str| {
        lab.lesson(&format!(
            "lesson={lesson} compare=nothing inputs=datagram prediction={prediction} \
             link=delay=20ms,{outage}"
        ))
    };
    // 200 ms are 12 steps, of which the next datagram repeats 4. Each is 4 px.
    let lost = "The link lost 8 steps, so the host has you elsewhere.";
    let (before, after) = ("up.outage=200ms@3.05s", "up.outage=200ms@3.35s");
    let out_of_reach = format!("On the host it doesn't count. {lost}");
    assert_says(&play("door", before, "reconcile"), 0, &out_of_reach);
    let corrected = format!("{lost} Your screen has to move you by 32 px");
    assert_says(&play("door", after, "reconcile"), 0, &corrected);
    assert!(headline(&play("door", after, "only"), 0).ends_with(lost));

    let unheard = play("arrow", "up.outage=1s@3.1s", "reconcile");
    assert_says(&unheard, 0, "your key never reaches the host");
    let moments = unheard["runs"][0]["findings"]["moments"].to_string();
    assert!(!moments.contains("on the host"), "{moments}");
    let unanswered = play("arrow", "down.outage=2s@3.1s", "off");
    assert_says(&unanswered, 0, "snapshots had stopped coming");
}

#[test]
fn heavy_loss_leaves_you_in_your_own_place_with_a_verdict() {
    let lab = start();
    for seed in 1..=4 {
        let replay = lab.lesson(&format!("dodge-rule=seen link=far,loss=30% seed={seed}"));
        assert_eq!(call(&replay, YOU).0, "32 px clear", "{seed}");
        let is_counted = headline(&replay, 0).contains("the dodge counts");
        assert_eq!(is_counted, call(&replay, HOST).0 != "hit", "{seed}");
    }
}

#[test]
fn a_duels_sentence_adds_up_and_its_picture_shows_what_blocked_the_shot() {
    let lab = start();
    let replay = lab.lesson("lesson=duels duel=2 compare=late-target");
    let [stale, told, whole] = times(&replay, 0)[..] else {
        panic!("{}", headline(&replay, 0));
    };
    assert!((stale + told - whole).abs() <= 1.0);
    // P2 runs at 3 m/s.
    assert_says(&replay, 0, "had run 1.8 m");
    assert!((whole * 0.003 - 1.8).abs() < 0.1, "{whole}");
    assert_says(&replay, 1, "The host waited 250 ms for P2's steps");
    assert_eq!(call(&replay, FRIEND).0, "told: hit");
    let says_cover = |stroke: &Value| stroke["text"] == "cover hides it";
    assert!(strokes(&replay, 1, HOST).any(says_cover));
    assert!(!strokes(&replay, 0, HOST).any(says_cover));
    // Only the hit pulls P2 back from where the sentence has it.
    let says_run = |stroke: &Value| stroke["text"] == "P2 had run to here";
    assert!(strokes(&replay, 0, FRIEND).any(says_run));
    assert!(!strokes(&replay, 1, FRIEND).any(says_run));

    // Every pane shows all of the camera's `action`. P2 starts on the shot's line, and runs 3 m of
    // 40 dots.
    let shot = strokes(&replay, 0, YOU).find(|stroke| stroke["stroke"] == "ring");
    let start = shot.unwrap()["at"][1].as_f64().unwrap();
    let [top, height] = ["y", "h"].map(|side| replay["camera"]["action"][side].as_f64().unwrap());
    assert!(top < start && start + 120.0 < top + height);

    let replay = lab.lesson("lesson=duels duel=3 late-target=wait");
    assert_says(&replay, 0, "The host already had P2's steps");
    assert!(
        !replay["runs"][0]["findings"]
            .to_string()
            .contains("waited 0 ms:")
    );
    let replay = lab.lesson("lesson=duels duel=3 max-rewind=150ms");
    assert_says(&replay, 0, "the host may rewind only 150 ms");
}

#[test]
fn prediction_answers_a_key_in_the_next_frame_and_without_it_that_takes_a_round_trip() {
    let lab = start();
    for (lesson, round_trip) in [
        ("door", 300.0),
        ("door", 600.0),
        ("arrow", 100.0),
        ("arrow", 600.0),
    ] {
        let replay = lab.lesson(&format!("lesson={lesson} round_trip={round_trip}"));
        assert_says(&replay, 0, "in the very next frame");
        assert_says(&replay, 0, "nothing is corrected");
        let [whole, up, back] = times(&replay, 1)[..] else {
            panic!("{}", headline(&replay, 1));
        };
        assert!((round_trip..round_trip + 100.0).contains(&whole), "{whole}");
        assert!((up + back - whole).abs() <= 1.0);

        // Your prediction is nothing to anyone else.
        for pane in [FRIEND, HOST] {
            let [with, without] = [0, 1].map(|run| &replay["runs"][run]["panes"][pane]["calls"]);
            assert!(with == without && with[0].is_object(), "{with} {without}");
        }
    }
}

#[test]
fn a_queue_is_blamed_only_on_a_narrow_link_with_no_rate_control() {
    let lab = start();
    let last_age = |replay: &Value, run, pane| {
        frames(replay, run, pane).last().unwrap()["age"]
            .as_f64()
            .unwrap()
    };
    let narrow = lab.lesson("lesson=narrow");
    assert_says(&narrow, 0, "The host slows from 30 snapshots a second");
    assert_says(&narrow, 1, "more than the link carries");
    assert_says(&narrow, 1, "they wait in a growing queue");
    assert!(last_age(&narrow, 0, YOU) < 400.0 && last_age(&narrow, 1, YOU) > 1000.0);
    assert!(last_age(&narrow, 1, FRIEND) < 100.0);

    let short_queue = lab.lesson("lesson=narrow link=down.rate=20kbit,queue=2kB");
    assert_says(&short_queue, 1, "its queue overflows");
    // The host announces no change as small as this one.
    let nearly_wide = lab.lesson("lesson=narrow downlink=36 compare=nothing");
    assert_says(&nearly_wide, 0, "The host slows from 30 snapshots a second");

    let wide = lab.lesson("lesson=narrow downlink=96");
    for run in [0, 1] {
        assert_says(&wide, run, "the link has room for them");
    }
}

#[test]
fn a_screen_is_said_to_guess_only_when_a_snapshot_is_late() {
    let lab = start();
    let steady = lab.lesson("link=far");
    for pane in [YOU, FRIEND] {
        assert!(
            frames(&steady, 0, pane)
                .iter()
                .all(|frame| frame["guessed"] == false)
        );
    }

    let stalling = lab.lesson("lesson=buffer link=stalls compare=nothing");
    assert!(
        frames(&stalling, 0, YOU)
            .iter()
            .any(|frame| frame["guessed"] == true)
    );
    // A ring is as large as the creature, in a picture that is close up.
    let ring = strokes(&stalling, 0, YOU).find(|stroke| stroke["stroke"] == "ring");
    assert_eq!(ring.unwrap()["radius"], 7.0);
    assert_eq!(stalling["camera"]["action"]["w"], 160);
}
