//! Pairing what a guest saw with the host's decisions on its steps.

use backswing_shared::{Decision, Denial, HitRecord, Ruled, Ruling, SeenRecord, Span, Verdict};

use super::doubts::Doubts;
use super::evidence::GuestEvidence;
use super::hit_log::HitLog;
use super::pairing::Pairing;
use super::rulings::Told;
use super::stay::Stay;

/// The two ends' decisions on one bullet are about the same pass if their pictures are this close.
const SAME_PASS: Span = Span::ms(2000);

/// Something that a guest saw.
#[derive(Clone, Copy)]
pub(super) struct Sighting<'a> {
    pub seen: &'a SeenRecord,
    pub threat: bool,
    pub answer: Option<&'a Ruling>,
}

pub(super) struct Sightings<'a> {
    /// Each of the guest's lines in the hit log, and what it saw of that.
    pub logged: Vec<(usize, Option<Sighting<'a>>)>,
    /// What it saw on this host, and the log has no line for.
    pub unlogged: Vec<Sighting<'a>>,
    /// What it saw on other hosts.
    pub elsewhere: Vec<Sighting<'a>>,
}

impl<'a> Sightings<'a> {
    pub fn pair(
        log: &HitLog,
        guest: &GuestEvidence<'a>,
        stay: &Stay,
        doubts: &Doubts,
        told: &Told,
        answers: &[Option<usize>],
    ) -> Self {
        let attacks = guest
            .attacks
            .iter()
            .zip(answers)
            .map(|(seen, answer)| Sighting {
                seen,
                threat: false,
                answer: answer.map(|place| guest.rulings[place]),
            });
        let threats = guest.threats.iter().map(|seen| Sighting {
            seen,
            threat: true,
            answer: None,
        });
        let sightings: Vec<Sighting> = attacks.chain(threats).collect();
        let lines = log.lines_of(guest.name);
        let records: Vec<&HitRecord> = lines.iter().map(|&line| &log.lines[line]).collect();

        let mut pairing = Pairing::new(sightings.len(), lines.len());
        for (attack, answer) in answers.iter().enumerate() {
            if let Some(line) = answer.and_then(|place| told.line_of(place))
                && let Ok(index) = lines.binary_search(&line)
            {
                pairing.join(attack, index);
            }
        }
        pair_by_step(&mut pairing, &sightings, &records);
        pair_threats_by_entity(&mut pairing, &sightings, &records, stay, doubts);

        let partners = pairing.of_right.iter();
        let partners = partners.map(|partner| partner.map(|index| sightings[index]));
        let alone = sightings.iter().zip(&pairing.of_left);
        let (unlogged, elsewhere) = alone
            .filter(|(_, partner)| partner.is_none())
            .map(|(sighting, _)| *sighting)
            .partition(|sighting| stay.steps.contains(&sighting.seen.step));
        Self {
            logged: lines.iter().copied().zip(partners).collect(),
            unlogged,
            elsewhere,
        }
    }
}

/// Those that agree go first, so that one part of a cleave can't take another's line.
fn pair_by_step(pairing: &mut Pairing, sightings: &[Sighting], records: &[&HitRecord]) {
    let seen = |index: usize| {
        let Sighting {
            seen,
            threat,
            answer,
        } = sightings[index];
        // Any other answer has already named its line, or said that there is none.
        let is_open = answer.is_none_or(|answer| answer.denial == Some(Denial::Disconnected));
        let step = (seen.step, threat, &seen.kind);
        is_open.then_some((step, seen.target, &seen.data, seen.part, seen.origin))
    };
    let logged = |index: usize| {
        let (record, decision) = (records[index], &records[index].decision);
        let step = (record.step, record.threat, &decision.kind);
        let (target, data) = (decision.target, &decision.data);
        (!record.stepless).then_some((step, target, data, decision.part, decision.origin))
    };
    pairing.by_key(seen, logged);

    // An attack is the same attack whatever it meets, and a threat whatever comes of it.
    for must_agree in [true, false] {
        let loosely = |(step @ (_, threat, _), target, data, _, _): ((_, bool, _), _, _, _, _)| {
            let target = (must_agree || threat).then_some(target);
            (step, target, (must_agree || !threat).then_some(data))
        };
        pairing.by_key(|n| seen(n).map(loosely), |n| logged(n).map(loosely));
    }
}

/// In any picture but the guest's own, a bullet arrives on another step. Hits pair with hits first.
fn pair_threats_by_entity(
    pairing: &mut Pairing,
    sightings: &[Sighting],
    records: &[&HitRecord],
    stay: &Stay,
    doubts: &Doubts,
) {
    for must_agree in [true, false] {
        let seen = |index: usize| {
            let Sighting { seen, threat, .. } = sightings[index];
            let struck = must_agree && seen.saw == Verdict::Hit;
            let is_free = threat && stay.steps.contains(&seen.step);
            is_free.then_some(((&seen.kind, seen.target, struck), seen.view))
        };
        let logged = |index: usize| {
            let (record, decision) = (records[index], &records[index].decision);
            let struck = must_agree && decision.touched().is_some();
            let may_differ = !is_in_its_picture(record) || doubts.about(record.step).is_some();
            let key = (&decision.kind, decision.target, struck);
            (record.threat && may_differ).then_some((key, record.judged))
        };
        pairing.by_key_within(SAME_PASS, seen, logged);
    }
}

/// Whether a line says that it was judged in the very picture that its guest drew.
pub(super) fn is_in_its_picture(record: &HitRecord) -> bool {
    record.ruled == Ruled::Seen && !record.clamped
}

/// Whether both had the same shape in the same place, against the same hitbox.
pub(super) fn is_same_geometry(seen: &SeenRecord, decision: &Decision) -> bool {
    (seen.origin, seen.shape, &seen.data) == (decision.origin, decision.shape, &decision.data)
        && (seen.target, seen.target_pos) == (decision.target, decision.target_pos)
        && (seen.part, seen.body, seen.margin) == (decision.part, decision.body, decision.margin)
}

/// Which of a guest's `sightings` of a bullet to show beside `record`. In the guest's own picture,
/// a threat is decided on the same step. In any other,
/// what matters is whether that bullet ever hit.
pub fn sighting_of_threat<'a>(
    record: &HitRecord,
    sightings: &'a [SeenRecord],
) -> Option<&'a SeenRecord> {
    if is_in_its_picture(record) {
        sightings.iter().find(|seen| seen.step == record.step)
    } else {
        sightings.iter().max_by_key(|seen| seen.saw == Verdict::Hit)
    }
}
