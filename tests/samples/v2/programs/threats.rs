use backswing_shared::{Decision, Game, Moment, Pos, UNITS_PER_PX};

fn rocks<G: Game<Player = Pos>>(
    before: &Moment<G>,
    after: &Moment<G>,
    is_rock: fn(&G::Look) -> bool,
) -> Vec<Decision> {
    let from = *before.player;
    let to = *after.player;
    let reach = 20 * UNITS_PER_PX;

    let mut hits = Vec::new();
    for rock in after.view.moves_since(before.view, is_rock) {
        // Without this, one rock would strike on every step for which it touches the player.
        let was_touching = !rock.is_new && rock.from.distance(from) < reach;
        if was_touching {
            continue;
        }
        let decision = Decision::swept("rock", from, to, &rock, reach);
        if decision.hit().is_some() {
            hits.push(decision);
        }
    }
    hits
}
