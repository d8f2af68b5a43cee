// A starter tool. Change it, copy it or delete it: the hub follows as soon as you save.

function clockIn(timeZone) {
  try {
    return new Intl.DateTimeFormat('en-US', {
      timeZone: timeZone?.trim().replaceAll(' ', '_') || undefined,
      weekday: 'long',
      year: 'numeric',
      month: '2-digit',
      day: '2-digit',
      hour: '2-digit',
      minute: '2-digit',
      second: '2-digit',
      hourCycle: 'h23',
      timeZoneName: 'longOffset',
    });
  } catch {
    throw new Error(`"${timeZone}" is not a time zone. Use a name such as Europe/Paris, or leave it out.`);
  }
}

export default {
  name: 'current_time',
  description: 'Returns the real date, time and weekday right now.',
  schema: {
    type: 'object',
    properties: {
      timezone: {
        type: 'string',
        description: 'A time zone such as Asia/Tokyo or UTC. Leave it out for the local time.',
      },
    },
  },
  execute({ timezone }) {
    const clock = clockIn(timezone);
    const parts = Object.fromEntries(clock.formatToParts(new Date()).map(({ type, value }) => [type, value]));
    const date = `${parts.year}-${parts.month}-${parts.day}`;
    const time = `${parts.hour}:${parts.minute}:${parts.second}`;
    const offset = parts.timeZoneName.replace('GMT', '') || '+00:00';
    const iso = `${date}T${time}${offset}`;
    return { date, time, weekday: parts.weekday, timezone: clock.resolvedOptions().timeZone, iso };
  },
};
