const PATHS = {
  play: "M4.5 3v10l8-5z",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2.5 4v8M13.5 4v8M5 8h6M6.5 6.5 5 8l1.5 1.5m3-3L11 8 9.5 9.5",
  book: "M8 4.5C7 3.5 5 3 2 3v9c3 0 5 .5 6 1.5 1-1 3-1.5 6-1.5V3c-3 0-5 .5-6 1.5zm0 0v9",
  close: "m4 4 8 8m0-8-8 8",
  upload: "M8 10.5V3M5 6l3-3 3 3M3 11v2h10v-2",
  download: "M8 3v7.5M5 7.5l3 3 3-3M3 11v2h10v-2",
  edit: "m3 13 .7-3 7-7L13 5.3l-7 7zM9.5 4.2l2.3 2.3",
  pin: "M5.5 2.5h5M6.3 2.5v4L4 9.5h8L9.7 6.5v-4M8 9.5V14",
  trash: "M3 4.5h10M6 4.5V3h4v1.5M4.5 4.5 5 13h6l.5-8.5",
  link: "M7 4.5 8.2 3.3a3.2 3.2 0 0 1 4.5 4.5L11.5 9M9 11.5l-1.2 1.2a3.2 3.2 0 0 1-4.5-4.5L4.5 7M6 10l4-4",
  copy: "M5.5 5.5H13V13H5.5zM3 10.5V3h7.5",
  swap: "M3 5.5h10L10.5 3M13 10.5H3L5.5 13",
  sidebar: "M2 3h12v10H2zM6.5 3v10",
  theme: "M8 2.5a5.5 5.5 0 1 0 5.5 5.9A4.2 4.2 0 0 1 8 2.5z",
  keyboard: "M1.5 4h13v8h-13zM4 6.7h.1m2.6 0h.1m2.5 0h.1m2.5 0h.1M5.5 9.5h5",
  leave: "M6.5 3H3v10h3.5M7 8h7m-2.5-2.5L14 8l-2.5 2.5",
};

type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);

export const Logo = () => (
  <svg class="logo" viewBox="0 0 16 16" aria-hidden="true">
    <rect width="16" height="16" rx="3.5" fill="#3558d4" />
    <path d="M9.3 2.5 4.2 9h3.2l-.7 4.5L11.8 7H8.6z" fill="#fff" />
  </svg>
);

interface ButtonProps {
  icon: IconName;
  label: string;
  onClick: () => void;
  pressed?: boolean;
  disabled?: boolean;
}

export const IconButton = ({ icon, label, pressed, ...rest }: ButtonProps) => (
  <button type="button" class="icon-button" title={label} aria-label={label} aria-pressed={pressed} {...rest}>
    <Icon name={icon} />
  </button>
);
