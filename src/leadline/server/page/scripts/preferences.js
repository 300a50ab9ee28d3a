// What the browser remembers. Where storage is blocked, it is remembered until the page is closed.

function remembered(area) {
  const kept = new Map();
  return {
    get(name) {
      try {
        return window[area].getItem(`leadline.${name}`);
      } catch {
        return kept.get(name) ?? null;
      }
    },
    set(name, value) {
      try {
        window[area].setItem(`leadline.${name}`, value);
      } catch {
        kept.set(name, value);
      }
    },
  };
}

export const lasting = remembered("localStorage");
export const thisTab = remembered("sessionStorage");
