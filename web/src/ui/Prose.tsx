/** A sentence of the service's, with its `quoted names` as code. */
export const Prose = ({ text = "" }: { text?: string }) => (
  <p>{text.split(/`([^`]+)`/).map((part, place) => (place % 2 ? <code key={place}>{part}</code> : part))}</p>
);
