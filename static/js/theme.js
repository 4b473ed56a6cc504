// Sets the theme before the first paint, which is why it is not a module.
{
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => {
    // The administration pages keep their theme under the same key, and store "auto" for no choice.
    const chosen = ["light", "dark"].find((name) => name === localStorage.theme);
    const theme = chosen ?? (system.matches ? "dark" : "light");
    document.documentElement.dataset.theme = theme;
    // Swagger, on the API's page, goes by this class.
    document.documentElement.classList.toggle("dark-mode", theme === "dark");
    dispatchEvent(new Event("themechange"));
  };
  apply();
  system.addEventListener("change", apply);
  addEventListener("click", (event) => {
    if (!event.target.closest("[data-toggle-theme]")) return;
    localStorage.theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    apply();
  });
}
