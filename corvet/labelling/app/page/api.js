// The server. The token leaves the address bar at once, and lasts as long as the tab.

if (location.hash) sessionStorage.token = location.hash.slice(1);
history.replaceState(null, "", location.pathname);
addEventListener("hashchange", () => location.reload());

async function ask(path, body) {
  const headers = { Authorization: `Bearer ${sessionStorage.token}`, "Content-Type": "application/json" };
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await fetch(`api/${path}`, { headers, ...options }).catch(() => {
    throw new Error("The server does not answer. Your drawing is still here: try again once it is back.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const call = async (path, body) => (await ask(path, body)).json();

export async function picture(image) {
  const element = new Image();
  element.alt = "Radiograph";
  element.src = URL.createObjectURL(await (await ask(`images/${image}`)).blob());
  await element.decode();
  return element;
}
