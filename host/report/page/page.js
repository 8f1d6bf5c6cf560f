document.querySelector("main").textContent = JSON.stringify(JSON.parse(document.getElementById("data").textContent), null, 2);
