"""Three furnished rooms of each scene type."""

from tools.demo_rooms.layouts import bedroom, dining_room, living_room, office

LAYOUTS = {
    "bedroom": bedroom.LAYOUTS,
    "living_room": living_room.LAYOUTS,
    "office": office.LAYOUTS,
    "dining_room": dining_room.LAYOUTS,
}
ROOMS = {
    f"{scene_type.replace('_', '-')}-{number}": (scene_type, layout)
    for scene_type, layouts in LAYOUTS.items()
    for number, layout in enumerate(layouts, 1)
}
