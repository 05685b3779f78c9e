//! The interpolation clock. It reaches the buffer's target by running a little fast or slow,
//! because a change of speed is hard to see and a jump is not.

use backswing_shared::internal::interpolation::{MAX_EXTRAPOLATION, VIEW_GRAIN};
use backswing_shared::{HostTime, Span};

/// Its speed in hundredths. It slows more readily than it hurries, since running dry is worse
/// than being a little late.
const SLOWEST: i64 = 80;
const FASTEST: i64 = 105;

/// A small error is corrected at a speed that would remove it in this time.
const SETTLING: Span = Span::ms(100);

/// Further behind than this, as after a pause, speed would take too long, and the clock jumps.
const FAR_BEHIND: Span = Span::ms(1000);

/// A clock that has just been set may have been set by a queue. If that drains soon, it jumps
/// rather than hurry for many seconds.
const AFTER_SETTING: Leeway = Leeway {
    behind: Span::ms(300),
    lasts: Span::ms(3000),
};
/// One that has just jumped may have seen only part of a backlog, and follows the rest.
const AFTER_JUMP: Leeway = Leeway {
    behind: Span::ms(50),
    lasts: Span::ms(1000),
};

/// A frame sooner than this after the last shows the same moment.
const SHORTEST_FRAME: Span = Span::ms(1);

/// For a time, the clock jumps when it is only this far behind.
#[derive(Clone, Copy)]
struct Leeway {
    behind: Span,
    lasts: Span,
}

/// The moment on the host's clock that is to be drawn.
pub struct InterpolationClock {
    view: HostTime,
    read_at: Span,
    speed: f64,
    buffer: Span,
    /// The latest leeway, and when it began.
    leeway: (Leeway, Span),
}

impl InterpolationClock {
    /// A clock that reads `view` now.
    pub fn new(now: Span, view: HostTime, freshest: HostTime) -> Self {
        let view = HostTime::START + in_grains(view.since_start());
        Self {
            view,
            read_at: now,
            speed: 1.0,
            buffer: freshest - view,
            leeway: (AFTER_SETTING, now),
        }
    }

    /// The moment to draw now, on the way to lying `target` behind `freshest`.
    ///
    /// It is set back only if it has outrun the host so far that nothing could move. The picture
    /// then [waits for it](super::snapshot_pair::next_stamp).
    pub fn advance(&mut self, now: Span, freshest: HostTime, target: Span) -> HostTime {
        let elapsed = now - self.read_at;
        if elapsed < SHORTEST_FRAME {
            return self.view;
        }
        let behind = freshest - target - (self.view + elapsed);
        let advance = if behind > self.furthest_behind(now) {
            self.leeway = (AFTER_JUMP, now);
            in_grains(elapsed + behind)
        } else if self.view + elapsed > freshest + MAX_EXTRAPOLATION {
            self.leeway = (AFTER_SETTING, now);
            in_grains(elapsed + behind)
        } else {
            let correction = behind * elapsed.min(SETTLING).as_micros() / SETTLING.as_micros();
            // Just inside the limits, so that no rounding of a logged time can put it outside them.
            let least = in_grains(elapsed * SLOWEST / 100) + VIEW_GRAIN;
            let most = in_grains(elapsed * FASTEST / 100 - Span::micros(1));
            in_grains(elapsed + correction + VIEW_GRAIN / 2).clamp(least, most)
        };
        self.speed = advance.as_secs().max(0.0) / elapsed.as_secs();
        self.view = self.view + advance;
        self.read_at = now;
        self.buffer = freshest - self.view;
        self.view
    }

    /// Its last reading.
    pub fn view(&self) -> HostTime {
        self.view
    }

    /// The buffer that the last frame really had.
    pub fn buffer(&self) -> Span {
        self.buffer
    }

    /// Over the last frame.
    pub fn speed(&self) -> f64 {
        self.speed
    }

    fn furthest_behind(&self, now: Span) -> Span {
        let (leeway, since) = self.leeway;
        if now - since < leeway.lasts {
            leeway.behind
        } else {
            FAR_BEHIND
        }
    }
}

/// Rounded down to what a stamp can carry.
pub(super) fn in_grains(span: Span) -> Span {
    VIEW_GRAIN * span.as_micros().div_euclid(VIEW_GRAIN.as_micros())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The clock's speed in each frame, after the wanted view has moved by `shift_ms` at 5 s.
    fn speeds(frame: Span, shift_ms: i64) -> Vec<f64> {
        let mut clock = InterpolationClock::new(Span::ZERO, HostTime::START, HostTime::START);
        let start = Span::ms(5000);
        clock.advance(start, HostTime::START + start, Span::ZERO);
        let speeds = (1..)
            .map(|n| start + frame * n)
            .take_while(|&now| now < Span::ms(35_000))
            .map(|now| {
                let freshest = HostTime::START + now + Span::ms(shift_ms.max(0));
                clock.advance(now, freshest, Span::ms(-shift_ms.min(0)));
                clock.speed()
            });
        let speeds = speeds.collect();
        assert!((clock.buffer() + Span::ms(shift_ms.min(0))).abs() < Span::ms(3));
        speeds
    }

    #[test]
    fn it_reaches_any_near_target_by_speed_alone_at_any_frame_rate() {
        for frame in [1001, 4167, 16_683, 33_333, 200_000].map(Span::micros) {
            for shift_ms in [-900, -20, 0, 20, 900] {
                assert!(
                    speeds(frame, shift_ms)
                        .iter()
                        .all(|speed| (0.8..=1.05).contains(speed))
                );
            }
        }
    }

    #[test]
    fn far_behind_it_jumps_and_far_ahead_of_the_host_it_is_set_back() {
        assert!(speeds(Span::TICK, 3000)[0] > 100.0);

        let (now, buffer) = (Span::ms(20), Span::ms(50));
        let ahead = HostTime::START + Span::ms(2000);
        let mut clock = InterpolationClock::new(Span::ZERO, ahead, ahead);
        let freshest = HostTime::START + Span::ms(100);
        assert_eq!(clock.advance(now, freshest, buffer), freshest - buffer);
    }
}
