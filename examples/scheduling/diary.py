"""A clinic's diary in memory."""

from dataclasses import dataclass, field

TIMES = ("09:00", "10:00", "14:30")


@dataclass
class Diary:
    booked: list[tuple[str, str]] = field(default_factory=list)

    async def list_free_times(self, day: str) -> list[str]:
        """List the times that are free for an appointment.

        Args:
            day: The day of the week.
        """
        return [time for time in TIMES if (day, time) not in self.booked]

    async def book_appointment(self, day: str, time: str) -> str:
        """Book an appointment.

        Args:
            day: The day of the week.
            time: One of the free times, as HH:MM.
        """
        if time not in await self.list_free_times(day):
            return f"{time} on {day} is not free."
        self.booked.append((day, time))
        return f"You are booked for {day} at {time}."
