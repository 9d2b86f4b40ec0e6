// Points as [x, y].

export const plus = (a, b) => [a[0] + b[0], a[1] + b[1]];
export const minus = (a, b) => [a[0] - b[0], a[1] - b[1]];
export const times = (a, k) => [a[0] * k, a[1] * k];
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1];
export const apart = (a, b) => Math.hypot(...minus(a, b));
export const between = (a, b, share) => plus(a, times(minus(b, a), share));
export const shareAlong = (a, axis) => dot(a, axis) / (dot(axis, axis) || 1);

export function toSegment(point, a, b) {
  const share = Math.min(1, Math.max(0, shareAlong(minus(point, a), minus(b, a))));
  return apart(point, between(a, b, share));
}
