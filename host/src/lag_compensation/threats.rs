//! Dodges: judging what comes at a player in the player's own time.
//!
//! A guest draws bullets in the past and itself in the present, so a dodge that works on its screen
//! would fail at the host's present. Each step therefore sweeps the threats from the picture of
//! the step before to its own. The sweeps join up, so no stretch of time is judged twice or never.

use backswing_shared::internal::interpolation::{LINGER_TICKS, MAX_EXTRAPOLATION, newest_tick};
use backswing_shared::{Decision, Game, HostTime, Moment, Ruled, Span, Step, Verdict, View};

use super::rewind::{Judgement, Picture, Rewind};

/// A new guest has this long to send its first step before threats are judged without one.
const JOINING_GRACE: Span = Span::ms(2000);

/// A picture knows of the entities that ended within this time before its newer snapshot.
const REMEMBERED: Span = Span::ticks(LINGER_TICKS - 2);

/// A player before a stretch of time, and after it.
pub(super) type Players<'a, G> = [&'a <G as Game>::Player; 2];

/// How far threats to one player have been judged.
pub(super) struct Sweep<Look> {
    joined: HostTime,
    /// The view that the guest last claimed.
    pub claimed: HostTime,
    reached: Option<Picture<Look>>,
}

impl<Look: Clone> Sweep<Look> {
    pub fn new(joined: HostTime) -> Self {
        Self {
            joined,
            claimed: joined,
            reached: None,
        }
    }

    /// The threats from where the last sweep ended to a step's own picture.
    pub fn judge_step<G: Game<Look = Look>>(
        &mut self,
        rewind: &Rewind<G>,
        step: Step,
        picture: Picture<Look>,
        [before, after]: Players<G>,
    ) -> Vec<Judgement<G>> {
        let mut judgements = Vec::new();
        while let Some(time) = self.forgotten_stretch(&picture.view) {
            let time = time.max(rewind.now() - rewind.limits.cap);
            judgements.extend(self.sweep_to(
                rewind,
                step,
                rewind.hosts_picture(time),
                [before, before],
            ));
        }
        judgements.extend(self.sweep_to(rewind, step, picture, [before, after]));
        judgements
    }

    /// The threats to a player whose steps have fallen behind the cap. Without this, sending
    /// nothing would be a shield.
    pub fn judge_silence<G: Game<Look = Look>>(
        &mut self,
        rewind: &Rewind<G>,
        next: Step,
        player: &G::Player,
    ) -> Vec<Judgement<G>> {
        let reached = match &self.reached {
            Some(last) => last.view.time(),
            None => self.joined + JOINING_GRACE,
        };
        let oldest = rewind.now() - rewind.limits.cap;
        if reached >= oldest {
            return Vec::new();
        }
        let picture = rewind.hosts_picture(oldest);
        if rewind.is_stopped(&picture.view) {
            self.skip_to(picture);
            return Vec::new();
        }
        self.judge_step(rewind, next, picture, [player, player])
    }

    /// The threats of this tick at the host's present, whatever the guest saw.
    pub fn judge_present<G: Game<Look = Look>>(
        &self,
        rewind: &Rewind<G>,
        step: Step,
        players: Players<G>,
    ) -> Vec<Judgement<G>> {
        let now = rewind.now();
        let picture = Picture {
            view: rewind.truth_at(now),
            ruled: Ruled::Host,
            shown: now,
        };
        let mut judgements = Vec::new();
        for decision in threats_now(rewind, players) {
            let mut judgement = rewind.judgement(step, self.claimed, &picture, decision);
            judgement.record.threat = true;
            judgements.push(judgement);
        }
        judgements
    }

    /// Lets the time up to a picture go by unjudged, as in a pause.
    pub fn skip_to(&mut self, picture: Picture<Look>) {
        if self
            .reached
            .as_ref()
            .is_none_or(|last| last.view.time() <= picture.view.time())
        {
            self.reached = Some(picture);
        }
    }

    /// After a long leap, a view no longer knows of the bullets that ended early in it. This gives
    /// the next moment to stop at on the way, so that they are judged all the same.
    fn forgotten_stretch(&self, view: &View<Look>) -> Option<HostTime> {
        let reached = moment_reached(&self.reached.as_ref()?.view);
        let forgotten_until = view.time().min(newest_tick(view).time() - REMEMBERED);
        (reached < forgotten_until).then(|| forgotten_until.min(reached + REMEMBERED / 2))
    }

    fn sweep_to<G: Game<Look = Look>>(
        &mut self,
        rewind: &Rewind<G>,
        step: Step,
        mut picture: Picture<Look>,
        players: Players<G>,
    ) -> Vec<Judgement<G>> {
        let last = self.reached.take().unwrap_or_else(|| picture.clone());
        if picture.view.time() < moment_reached(&last.view) {
            // That stretch was judged while the step was on its way.
            let view = rewind.hits.lay_over::<G>(rewind.level(), last.view.clone());
            picture = Picture {
                shown: view.time(),
                view,
                ruled: Ruled::Cap,
            };
        }
        let decisions = threats_between(rewind, players, [&last.view, &picture.view]);
        let mut judgements = Vec::new();
        if !decisions.is_empty() {
            let unwound = threats_now(rewind, players);
            for decision in decisions {
                let same = unwound.iter().find(|now| now.target == decision.target);
                let mut judgement = rewind.judgement(step, self.claimed, &picture, decision);
                judgement.record.threat = true;
                judgement.record.verdict_now = same.map_or(Verdict::Miss, |now| now.verdict);
                // A sweep that starts in a picture that the guest never drew isn't the
                // guest's either.
                judgement.record.clamped |= last.ruled == Ruled::Cap;
                judgements.push(judgement);
            }
        }
        self.reached = Some(picture);
        judgements
    }
}

/// The moment that a view's entities have reached. In a view that has run out of snapshots they
/// stand still while its time goes on, so the rest of that time is yet to be judged.
fn moment_reached<Look: Clone>(view: &View<Look>) -> HostTime {
    view.time()
        .min(newest_tick(view).time() + MAX_EXTRAPOLATION)
}

/// What this tick's own stretch of time gives, with no rewind.
fn threats_now<G: Game>(rewind: &Rewind<G>, players: Players<G>) -> Vec<Decision> {
    let before = rewind.truth_at(rewind.now() - Span::TICK);
    threats_between(rewind, players, [&before, &rewind.truth_at(rewind.now())])
}

fn threats_between<G: Game>(
    rewind: &Rewind<G>,
    players: Players<G>,
    views: [&View<G::Look>; 2],
) -> Vec<Decision> {
    let before = Moment::new(players[0], views[0]);
    let after = Moment::new(players[1], views[1]);
    G::judge_threats(rewind.level(), before, after)
}
