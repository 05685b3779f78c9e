//! Whether one record follows from its own numbers.

use backswing_shared::{HitRecord, Ruled, SeenRecord, Shape, Span, UNITS_PER_PX, Verdict};

/// Says what doesn't follow in a line of the hit log.
pub(super) fn check_line(record: &HitRecord) -> Result<(), String> {
    check_geometry(record)?;
    check_times(record)?;
    check_picture(record).map_err(str::to_owned)
}

/// A guest doesn't log enough to judge again, but its margin must bear out what it saw.
pub(super) fn is_coherent(seen: &SeenRecord) -> bool {
    let has_target = seen.target.is_some();
    let is_inside = seen.margin.is_some_and(|margin| margin > 0);
    let follows = match seen.saw {
        Verdict::Hit => is_inside,
        Verdict::Miss => !is_inside,
        Verdict::Blocked => has_target,
        Verdict::Void => true,
        _ => false,
    };
    follows && seen.target_pos.is_some() == has_target && seen.margin.is_some() == has_target
}

fn check_geometry(record: &HitRecord) -> Result<(), String> {
    let (logged, again) = (&record.decision, record.decision.judged_again());
    for (what, logged, again) in [
        ("margin", logged.margin, again.margin),
        ("distance", logged.distance, again.distance),
    ] {
        if logged != again {
            return Err(format!(
                "the log has a {what} of {}, but its positions give {}",
                px(logged),
                px(again)
            ));
        }
    }
    if logged.target != again.target {
        return Err("the log names a target, and doesn't say where it was".to_owned());
    }
    if matches!(logged.shape, Shape::Ray3 { .. }) {
        if logged.shape != again.shape || !logged.cover.is_empty() {
            return Err("the log names cover that its ray doesn't enter".to_owned());
        }
        if logged.radius != again.radius {
            return Err("the log has a radius that its hitbox can't have".to_owned());
        }
    }
    let follows = match logged.verdict {
        Verdict::Gone => again.verdict == Verdict::Hit,
        Verdict::Refused => record.reason.is_some(),
        Verdict::Void => !record.threat,
        verdict => verdict == again.verdict,
    };
    if !follows {
        return Err(format!(
            "the log says {}, but its geometry gives {}",
            logged.verdict, again.verdict
        ));
    }
    Ok(())
}

fn check_times(record: &HitRecord) -> Result<(), String> {
    let (oldest, field) = match record.shown {
        Some(shown) if shown < record.judged => (shown, "shown_ms"),
        Some(_) => return Err("its shown_ms is not before its judged_ms".to_owned()),
        None => (record.judged, "judged_ms"),
    };
    if record.rewind != (record.host_time - oldest).max(Span::ZERO) {
        return Err(format!(
            "a rewind of {} doesn't lead from host_ms to {field}",
            record.rewind
        ));
    }
    if record.rewind > record.cap {
        return Err(format!(
            "a rewind of {} is past the cap of {}",
            record.rewind, record.cap
        ));
    }
    Ok(())
}

/// The fields that say whose picture was judged must agree with each other and with the times.
fn check_picture(record: &HitRecord) -> Result<(), &'static str> {
    let is_attack = !record.threat;
    if record.waited.is_some() != (record.ruled == Ruled::Wait) {
        return Err("it has a waited_ms or is ruled wait, and not both");
    }
    if record.stepless && !(is_attack && record.ruled == Ruled::Cap) {
        return Err("it is marked stepless, and is not an attack at the cap");
    }
    match record.ruled {
        Ruled::Host if is_attack => Err("no attack is judged at the host's present"),
        Ruled::Host if record.clamped || record.judged != record.host_time => {
            Err("it is ruled host, and wasn't judged at the host's present")
        }
        Ruled::Host => Ok(()),
        Ruled::Wait if record.threat => Err("no threat waits for a target"),
        Ruled::Cap if !record.clamped => Err("it is ruled cap, and isn't marked clamped"),
        // A threat's sweep can start at the cap and end in the guest's picture.
        Ruled::Seen if is_attack && record.clamped => Err("it is ruled seen, and marked clamped"),
        // What the host flies on goes from where the last step left it, however long ago that was.
        _ if is_attack && record.clamped && !record.stepless && record.rewind != record.cap => {
            Err("it is marked clamped, and wasn't judged at the cap")
        }
        _ if record.judged != record.view && (record.ruled == Ruled::Seen || !record.clamped) => {
            Err("it was judged at another moment than its view, and isn't ruled cap")
        }
        _ => Ok(()),
    }
}

/// A length in units, for a sentence.
pub(super) fn px(units: Option<i32>) -> String {
    units.map_or("nothing".to_owned(), |units| {
        format!("{} px", f64::from(units) / f64::from(UNITS_PER_PX))
    })
}
