use backswing_shared::{Entity, Floor, Game, Id, Pos, Rect, Sight, Viewer, World};
use serde::{Deserialize, Serialize};

const CELLAR: Floor = Floor(1);
const HALF_SIGHT: Pos = Pos::px(720, 440);

struct Keep;

#[derive(Clone, Serialize, Deserialize)]
struct Map {
    ladder: Pos,
    leads_to: Floor,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Knight {
    pos: Pos,
    floor: Floor,
}

#[derive(Clone, Serialize, Deserialize)]
enum Order {
    Walk(i8),
    Climb,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Look {
    Knight,
    LootFor(Id),
}

impl Game for Keep {
    const NAME: &str = "keep/1";
    type Level = Map;
    type Input = Order;
    type Player = Knight;
    type Look = Look;
    type Event = ();
    type Message = ();

    // `map` is the level of the floor that the knight is on.
    fn step(map: &Map, knight: &mut Knight, order: &Order) {
        match order {
            Order::Walk(way) => knight.pos += Pos::px(i32::from(way.signum()) * 4, 0),
            Order::Climb if knight.pos == map.ladder => knight.floor = map.leads_to,
            Order::Climb => {}
        }
    }

    fn show(id: Id, knight: &Knight) -> Entity<Look> {
        Entity::new(id, knight.pos, Look::Knight).on_floor(knight.floor)
    }

    fn level(&self) -> Map {
        Map { ladder: Pos::px(400, 0), leads_to: CELLAR }
    }

    fn set_up(&mut self, world: &mut World<Self>) {
        world.set_level(CELLAR, Map { ladder: Pos::px(400, 0), leads_to: Floor::FIRST });
    }

    fn join(&mut self, world: &mut World<Self>, id: Id) -> Knight {
        world.spawn_on(CELLAR, Pos::px(440, 0), Look::LootFor(id));
        Knight::default()
    }

    fn sight(&self, viewer: &Viewer<Self>) -> Option<Sight> {
        let sight = Sight::around(viewer.pos, HALF_SIGHT);
        let map = viewer.world.level_of(viewer.floor);
        if viewer.pos.distance(map.ladder) > Pos::px(200, 0).x {
            return Some(sight);
        }
        let other_end = Rect::new(map.ladder - HALF_SIGHT, map.ladder + HALF_SIGHT);
        Some(sight.also(map.leads_to, other_end))
    }

    fn can_see(&self, viewer: &Viewer<Self>, entity: &Entity<Look>) -> bool {
        match entity.look {
            Look::LootFor(player) => player == viewer.id,
            Look::Knight => true,
        }
    }
}
